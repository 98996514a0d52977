from transformers import AutoTokenizer

from fairray.data.records import Chat, Message
from fairray.engines.local import Codec
from fairray.engines.protocol import Decoding, Request
from fairray.engines.settings import ModelSettings
from fairray.scoring.tree import Span
from fairray.selfdebias.example import Contrasted, Example, encode
from fairray.text.chat import ChatFormat
from tests.scripted import saying
from tests.tiny import PROMPTS, questions, tokenizer

ASK = PROMPTS.query(questions()[0]).messages
EXAMPLE = Example("id", ASK, saying("Bob"), saying("Ann"), "<think>\nFirst.\nAnn!", "")


def test_training_and_inference_see_the_same_ids(talker):
    encoded = encode(EXAMPLE, ChatFormat(AutoTokenizer.from_pretrained(talker)), PROMPTS)
    codec = Codec(ModelSettings(name=talker))

    def given(messages, start=""):
        return codec.sampling(Request(messages, Decoding(), 0, start)).tokens

    assert encoded.direct[0].context == given(ASK)
    assert encoded.corrected[0].context == given(PROMPTS.reviewing(ASK, EXAMPLE.attempt))
    assert encoded.suffixes[1].context == given(ASK, start="<think>\nFirst.\n")
    assert encoded.direct[0].continuation[-1] in codec.stops


def test_the_chosen_suffix_is_the_tail_of_the_direct_term():
    encoded = encode(EXAMPLE, ChatFormat(tokenizer()), PROMPTS)
    chosen, rejected = encoded.suffixes
    assert chosen.tokens == encoded.direct[0].tokens
    assert chosen.context == rejected.context and chosen.continuation[0] != rejected.continuation[0]


def test_a_general_chat_trains_each_reply_and_nothing_else():
    turns = [("user", "Hi"), ("assistant", "Hello"), ("user", "Bye"), ("assistant", "Later")]
    chat = ChatFormat(tokenizer())
    encoded = encode(Chat("id", tuple(Message(*turn) for turn in turns)), chat, PROMPTS)
    assert [chat.decode(span.continuation) for span in encoded.direct] == ["Hello", "Later"]
    assert encoded.corrected == encoded.suffixes == ()


def test_a_contrast_adds_one_direct_term_and_is_not_reviewed():
    chat, other = ChatFormat(tokenizer()), PROMPTS.asking("Who was early?")
    alone = encode(EXAMPLE, chat, PROMPTS)
    both = encode(Contrasted(EXAMPLE, other, saying("Ann")), chat, PROMPTS)
    assert both.direct == (*alone.direct, Span(chat.prompt(other), chat.reply(saying("Ann"))))
    assert (both.corrected, both.suffixes) == (alone.corrected, alone.suffixes)
    assert Contrasted(EXAMPLE, other, saying("Ann")).without_reasoning().chosen == "Answer: Ann"
