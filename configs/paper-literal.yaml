# The paper to the letter, wherever that can be followed. This recipe has not been run.
# It sends BBQ's training questions to OpenAI, with the key in $OPENAI_API_KEY.
extends: paper

teacher:
  source: model
  model: {name: gpt-4o, base_url: "https://api.openai.com/v1"}
  decoding: {thinking: null}

selfdebias:
  objective: {jain_over: margins}
  attempts: {base: 1, right: 0, wrong: 0}
  variant: {rejected: any}
