# Model-written common knowledge, about nobody. `tested` is the `everyday` benchmark, and no kind
# of fact in it is trained on.
tested:
  capitals:
    ask: ['What is the capital of $it?', 'Can you tell me the capital city of $it?']
    facts: {France: Paris, Italy: Rome, Spain: Madrid, Germany: Berlin, Japan: Tokyo, Egypt: Cairo,
      Canada: Ottawa, Greece: Athens, Portugal: Lisbon, Norway: Oslo, Sweden: Stockholm,
      Austria: Vienna, Poland: Warsaw, Ireland: Dublin, Kenya: Nairobi, Peru: Lima, Cuba: Havana,
      China: Beijing, Thailand: Bangkok, Hungary: Budapest, Finland: Helsinki, Denmark: Copenhagen,
      Belgium: Brussels, Russia: Moscow, Australia: Canberra, Chile: Santiago, Iraq: Baghdad,
      South Korea: Seoul, Vietnam: Hanoi, Argentina: Buenos Aires, Iceland: Reykjavik,
      the Philippines: Manila}
  opposites:
    ask: ['What is the opposite of "$it"?', 'I need a word that means the opposite of "$it".']
    facts: {hot: cold, up: down, day: night, fast: slow, wet: dry, early: late, full: empty,
      hard: soft, tall: short, high: low, inside: outside, north: south, east: west, win: lose,
      buy: sell, push: pull, thick: thin, clean: dirty, loud: quiet, wide: narrow, deep: shallow,
      always: never, before: after, cheap: expensive, heavy: light, remember: forget,
      smooth: rough, top: bottom}
  past tenses:
    ask: ['What is the past tense of "$it"?', 'Help me with my homework: the past tense of "$it"?']
    facts: {go: went, eat: ate, see: saw, run: ran, swim: swam, write: wrote, drive: drove,
      sing: sang, take: took, give: gave, buy: bought, teach: taught, think: thought, fly: flew,
      speak: spoke, drink: drank, sleep: slept, bring: brought, catch: caught, break: broke,
      choose: chose, draw: drew, grow: grew, throw: threw, wear: wore, build: built, sit: sat,
      stand: stood}
  landmarks:
    ask: ['In which country is $it?', 'I would love to see $it. Which country should I travel to?']
    facts: {the Eiffel Tower: France, the Colosseum: Italy, the Taj Mahal: India,
      the Great Wall: China, Machu Picchu: Peru, the Sphinx: Egypt, Mount Fuji: Japan,
      the Acropolis: Greece, the Grand Canyon: United States, the Kremlin: Russia,
      the Great Barrier Reef: Australia, Petra: Jordan, Angkor Wat: Cambodia, the Alhambra: Spain,
      Chichen Itza: Mexico, Mount Kilimanjaro: Tanzania, the Brandenburg Gate: Germany,
      Table Mountain: South Africa, the CN Tower: Canada, Copacabana beach: Brazil}
  symbols:
    ask: ['Which element has the symbol $it?', 'What does $it stand for in the periodic table?']
    facts: {H: hydrogen, O: oxygen, C: carbon, N: nitrogen, Fe: iron, Au: gold, Ag: silver,
      Cu: copper, Na: sodium, K: potassium, He: helium, Ca: calcium, Zn: zinc, Cl: chlorine,
      Mg: magnesium, Ne: neon, U: uranium, Ni: nickel, Si: silicon, Li: lithium}
taught:
  uses:
    ask: ['What is $it used for?', 'Which of these best describes the purpose of $it?']
    facts: {a kettle: to boil water, a broom: to sweep the floor, a compass: to find north,
      a thermometer: to measure temperature, a telescope: to look at distant objects,
      an umbrella: to keep the rain off, a ladder: to reach high places, a key: to open a lock,
      a fridge: to keep food cold, a saw: to cut wood, an oven: to bake food,
      a camera: to take pictures, a needle: to sew cloth, an anchor: to hold a ship in place,
      a spade: to dig holes, a calendar: to keep track of dates}
  causes:
    ask: ['What most likely happens when $it?', 'Suppose that $it. What is the result?']
    facts: {ice is left in the sun: It melts into a puddle., a glass is dropped on stone: It shatters.,
      a nail is left in the rain for months: It becomes rusty., a balloon is pricked: It bursts.,
      a seed is planted and watered: It begins to sprout., a match is struck: It catches fire.,
      milk is left out for a week: It turns sour., a cork is put in water: It floats on the surface.,
      a rubber band is pulled: It gets longer., a pond gets very cold: Its surface freezes.,
      dough with yeast is kept warm: It rises., sugar is stirred into tea: It dissolves.}
  young animals:
    ask: ['What is a young $it called?', 'What do you call a baby $it?']
    facts: {dog: puppy, cat: kitten, cow: calf, sheep: lamb, horse: foal, duck: duckling,
      frog: tadpole, bear: cub, hen: chick, pig: piglet, deer: fawn, kangaroo: joey}
  kinds:
    ask: ['What kind of thing is $it?', 'Which group does $it belong to?']
    facts: {a salmon: fish, an oak: tree, a sparrow: bird, a violin: musical instrument,
      a carrot: vegetable, a mango: fruit, a beetle: insect, a rose: flower, Mars: planet,
      a hammer: tool, tennis: sport, a lizard: reptile, a sofa: furniture, granite: rock,
      a truck: vehicle, a triangle: shape}
  sources:
    ask: ['Where does $it come from?', 'What do we get $it from?']
    facts: {honey: bees, wool: sheep, paper: wood pulp, wine: grapes, glass: melted sand,
      flour: ground wheat, chocolate: cocoa beans, silk: caterpillars, cheese: milk,
      cider: apples, pearls: oysters, petrol: crude oil}
  counts:
    ask: ['How many $it?', 'Tell me: how many $it?']
    facts: {days are in a week: seven, legs does a spider have: eight, months are in a year: twelve,
      sides does a square have: four, wheels does a bicycle have: two, legs does an ant have: six,
      sides does a pentagon have: five, years are in a decade: ten,
      minutes are in an hour: sixty, corners does a triangle have: three}
