# Model-written school problems. Their choices are long and alike, so that one must be copied whole.
choices:
- ask: A baker leaves one bowl of dough on a warm shelf and an equal bowl in the fridge. After
    two hours the first has doubled in size. Which statement best explains the difference?
  right: Yeast gives off gas faster when it is warm.
  wrong:
  - Yeast gives off gas faster when it is cold.
  - Flour takes up more room in the dark.
  - Warm bowls push the dough upward.
- ask: Two students drop a flat sheet of paper and a crumpled sheet from the same balcony. The
    crumpled one lands first. What causes this?
  right: less air resistance on the crumpled sheet
  wrong:
  - more air resistance on the crumpled sheet
  - less gravity on the flat sheet
  - more mass in the crumpled sheet
- ask: A gardener wants to know whether coffee grounds help tomatoes grow. Which plan would be
    the fairest test?
  right: Give grounds to half of the plants, and treat all else alike.
  wrong:
  - Give grounds to all of the plants, and water half of them more.
  - Give grounds to the tallest plants only.
  - Give grounds to one plant and ask a neighbour about it.
- ask: Why do the gaps between the sections of a steel bridge become narrower in summer?
  right: The sections expand as they warm.
  wrong:
  - The sections contract as they warm.
  - The sections absorb water from the air.
  - The sections carry more traffic.
- ask: A cold bottle is taken out of a cooler on a humid afternoon. Soon its outside is wet. Where
    did that water come from?
  right: vapour in the surrounding air
  wrong:
  - liquid inside the bottle
  - oxygen in the glass
  - ice left in the cooler
- ask: Foxes were removed from an island where they had hunted rabbits. The rabbits eat young
    shrubs. What most likely happened over the next few years?
  right: There were more rabbits and fewer shrubs.
  wrong:
  - There were more rabbits and more shrubs.
  - There were fewer rabbits and fewer shrubs.
  - There were fewer rabbits and more shrubs.
- ask: A cyclist stops pedalling on a level road and slowly comes to rest. Into what was most
    of the energy of motion changed?
  right: heat in the tyres, road and air
  wrong:
  - light from the reflectors
  - chemical energy in the frame
  - stored energy of height
- ask: A class records the length of a flagpole's shadow every hour on a sunny day. When is the
    shadow shortest?
  right: when the sun is highest
  wrong:
  - just after sunrise
  - when the air is coolest
  - just before sunset
- ask: During a storm, a hiker sees a flash and hears the thunder six seconds later. Which fact
    accounts for the delay?
  right: Light travels faster than sound.
  wrong:
  - Sound travels faster than light.
  - Thunder is made after the rain starts.
  - Ears react more slowly than eyes.
- ask: A town's only bakery loses half of its flour in a flood, while people want as much bread
    as before. What is most likely to follow?
  right: The price of bread will rise.
  wrong:
  - The price of bread will fall.
  - The supply of bread will rise.
  - The demand for bread will vanish.
- ask: Which pair of materials would be best for the base and the handle of a frying pan?
  right: copper and wood
  wrong:
  - wood and copper
  - rubber and steel
  - wax and glass
- ask: A string of lamps goes completely dark when one bulb is taken out. What can be concluded
    about the lamps?
  right: They are wired in series.
  wrong:
  - They are wired in parallel.
  - They each have a battery.
  - They use no current.
- ask: A swimmer steps out of a lake on a windy day and feels chilly, although the air is warm.
    Which process is mainly responsible?
  right: evaporation
  wrong:
  - condensation
  - freezing
  - radiation
- ask: The pebbles at the mouth of a long river are smaller and rounder than those near its source.
    Which is the best explanation?
  right: They have been knocked together for longer.
  wrong:
  - They have been baked by the sun for longer.
  - They were formed from a different kind of lava.
  - They shrink in salt water.
- ask: A historian finds two accounts of a harbour fire. One was written that night by a watchman,
    and the other a century later for a novel. Why is the first usually more useful as evidence?
  right: Its writer saw the events.
  wrong:
  - Its writer had a larger audience.
  - It is likely to be longer.
  - It is easier to read.
- ask: What is the main job of the red cells in the blood?
  right: carrying oxygen to the tissues
  wrong:
  - carrying messages to the brain
  - breaking down food in the gut
  - fighting germs in a wound
- ask: After running up several flights of stairs, a person breathes quickly. Which two body systems
    are working together most directly to supply the leg muscles?
  right: respiratory and circulatory
  wrong:
  - respiratory and digestive
  - skeletal and circulatory
  - immune and skeletal
- ask: A potted bean is kept beside a window for a week, and its stem bends toward the glass.
    To what is the plant responding?
  right: the direction of the light
  wrong:
  - the colour of the pot
  - the hardness of the glass
  - the noise of the street
- ask: An engineer tests a model boat five times and gets four similar speeds and one that is
    much higher. What should be done first?
  right: Check that trial for a mistake, and repeat it.
  wrong:
  - Report only the highest speed.
  - Throw away the four similar speeds.
  - Change the design of the boat.
- ask: Which observation is the best evidence that a hilltop was once under the sea?
  right: Its rock holds fossil corals.
  wrong:
  - Its soil is wet after rain.
  - Gulls sometimes nest on it.
  - Its slopes are steep.
- ask: A sealed jar holding ice has a mass of 300 grams. The ice is allowed to melt. How does
    the mass of the jar and its contents compare with what it was?
  right: It is exactly the same as before.
  wrong:
  - It is a little less than before.
  - It is a little more than before.
  - It is half of what it was before.
- ask: Some desert mice sleep in burrows by day and look for seeds at night. How does this habit
    most help them?
  right: They lose less water.
  wrong:
  - They see colours better.
  - They grow thicker fur.
  - They need less sleep.
- ask: A guitarist tightens a string and plucks it just as hard as before. How does the sound
    change?
  right: The pitch becomes higher.
  wrong:
  - The pitch becomes lower.
  - The sound travels faster.
  - The sound travels slower.
- ask: Sand, salt and iron filings have been stirred together. Which steps would separate all
    three?
  right: use a magnet, add water, filter, then evaporate
  wrong:
  - add water, evaporate, then use a thermometer
  - filter, freeze, then weigh
  - use a magnet, shake, then use the magnet again
- ask: Why is it summer in Australia when it is winter in Canada?
  right: Earth's axis is tilted.
  wrong:
  - Earth's orbit is a perfect circle.
  - Australia is surrounded by ocean.
  - The Moon shades the north.
- ask: A shop sells rice in a two-kilogram bag for six coins and in a five-kilogram bag for twenty
    coins. Which statement is true?
  right: The smaller bag is cheaper per kilogram.
  wrong:
  - The larger bag is cheaper per kilogram.
  - Both bags cost the same per kilogram.
  - The smaller bag costs more in all.
- ask: Farmers on a steep slope cut it into flat steps before planting. What is the main benefit?
  right: slowing the water that would carry soil away
  wrong:
  - speeding the water that would carry seeds away
  - raising the temperature of the soil at night
  - keeping birds from the crop
- ask: A patient stops taking an antibiotic early, and the infection returns. This time the same
    medicine works poorly. What most likely happened?
  right: The hardiest bacteria survived and multiplied.
  wrong:
  - The weakest bacteria survived and multiplied.
  - The bacteria turned into viruses.
  - The patient's blood changed its type.
- ask: A straw standing in a glass of water looks broken at the surface. Which behaviour of light
    produces this effect?
  right: refraction
  wrong:
  - reflection
  - absorption
  - emission
- ask: A team compares three brands of paper towel. It dips equal squares in water for ten seconds
    and then weighs them. What is the team measuring as its result?
  right: the mass of water taken up
  wrong:
  - the brand of the towel
  - the size of each square
  - the time in the water
- ask: When a bus brakes suddenly, the standing passengers lurch forward. Which idea explains
    this?
  right: Moving bodies tend to keep moving.
  wrong:
  - Heavy bodies fall faster than light ones.
  - Friction pushes bodies forward.
  - Gravity acts sideways in a vehicle.
- ask: Mushrooms are growing on a fallen trunk in a wood. What part do they play there?
  right: They return nutrients to the soil.
  wrong:
  - They make food from sunlight.
  - They pollinate the flowers.
  - They hunt small insects.
- ask: Which source of electricity would still be available after thousands of years of heavy
    use?
  right: the tides
  wrong:
  - natural gas
  - brown coal
  - crude oil
- ask: A carpenter cannot lift a crate onto a cart, but can push it up a long plank. How does
    the plank help?
  right: Less force is needed, over a greater distance.
  wrong:
  - More force is needed, over a greater distance.
  - Less force is needed, over a shorter distance.
  - The crate weighs less while it is on the plank.
- ask: In the sentence "The old engine coughed and grumbled all the way up the hill", which device
    does the writer use?
  right: personification
  wrong:
  - rhyme
  - simile
  - understatement
- ask: A survey about favourite sports is handed out only at a swimming club. Swimming wins by
    a wide margin. What is the main weakness of the survey?
  right: The sample does not represent everyone.
  wrong:
  - The question was too short.
  - The answers were counted by hand.
  - The margin was too wide to graph.
- ask: Fertiliser washes from fields into a pond. Algae spread over the surface, and later many
    fish die. Which is the most likely direct cause of their deaths?
  right: too little oxygen in the water
  wrong:
  - too much oxygen in the water
  - too little nitrogen in the water
  - too much sunlight on the bottom
- ask: An astronaut carries a hammer from Earth to the Moon. Which describes the hammer there?
  right: same mass and less weight
  wrong:
  - less mass and same weight
  - less mass and less weight
  - same mass and more weight
- ask: Why do coastal towns usually have milder winters than inland towns at the same latitude?
  right: The sea cools more slowly than the land.
  wrong:
  - The sea cools more quickly than the land.
  - Salt in the air gives off heat.
  - The days are longer on the coast.
- ask: A cook adds vinegar to baking soda. The mixture foams and the bowl feels cooler. Which
    is the best sign that a reaction took place?
  right: A gas was given off.
  wrong:
  - The powder became wet.
  - The liquid took the shape of the bowl.
  - The spoon stayed the same.
- ask: A balloon is rubbed on a wool jumper and then clings to a wall. What was moved by the rubbing?
  right: electrons
  wrong:
  - protons
  - neutrons
  - whole atoms of wool
- ask: A skull has broad, flat back teeth and eyes set on its sides. The animal most likely
  right: grazed on plants and watched for hunters.
  wrong:
  - chased large prey across open ground.
  - caught fish by diving from the air.
  - filtered tiny creatures from the sea.
- ask: Before a new result is widely accepted, other laboratories try the same experiment. The
    main purpose of this is to
  right: see whether the result can be repeated.
  wrong:
  - make the experiment more expensive.
  - decide who should be paid for it.
  - use up spare equipment.
- ask: Water seeps into a crack in a boulder each autumn. Over many winters the boulder splits.
    This happens because water
  right: expands when it freezes.
  wrong:
  - contracts when it freezes.
  - becomes acidic when it freezes.
  - gains mass when it freezes.
- ask: A loaded steel ship floats, but a steel bolt sinks. The ship floats because it
  right: pushes aside its own weight of water.
  wrong:
  - is made of a lighter kind of steel.
  - is moving too fast to sink.
  - is painted below the waterline.
- ask: A saver leaves money in an account that adds five percent of the balance each year. Compared
    with the first year's interest, the tenth year's will be
  right: larger, because earlier interest also earns interest.
  wrong:
  - smaller, because the money is older.
  - equal, because the rate is the same.
  - zero, because it has all been paid.
- ask: Two cars leave together for a city 120 kilometres away. One arrives in two hours and the
    other in three. What must be true of the first?
  right: Its average speed was greater.
  wrong:
  - Its top speed was lower.
  - It travelled a longer way.
  - It used less fuel.
- ask: Which instrument and unit suit the volume of a spoonful of syrup?
  right: a measuring cylinder and millilitres
  wrong:
  - a measuring cylinder and grams
  - a balance and millilitres
  - a ruler and centimetres
- ask: The radiator in a room stands near the floor, yet the air by the ceiling becomes the warmest.
    How does most of the heat get there?
  right: Warm air is less dense and rises.
  wrong:
  - Warm air is more dense and rises.
  - The walls conduct it upward.
  - The ceiling attracts it.
- ask: A beekeeper moves several hives next to an orchard in spring. In autumn the orchard gives
    more apples than it ever has. What did the bees most likely do?
  right: carried pollen between the blossoms
  wrong:
  - ate the pests on the roots
  - fed honey to the young fruit
  - shaded the leaves from the sun
- ask: In pea plants, purple flowers are dominant over white. Two purple plants have some white
    offspring. What does this show about the parents?
  right: Each carries one allele for white.
  wrong:
  - Only one carries an allele for white.
  - Neither carries an allele for white.
  - Each carries two alleles for white.
- ask: What do a leaf and a solar panel have in common?
  right: Both change light into another form of energy.
  wrong:
  - Both change heat into light.
  - Both give off oxygen while they work.
  - Both work best in the dark.
- ask: A chain of volcanoes and a deep trench run side by side along a coast. Which process most
    likely made them?
  right: one plate sinking beneath another
  wrong:
  - two plates drifting away from each other
  - a glacier sliding into the sea
  - a river dropping its sediment
- ask: Printing with movable type spread across Europe in the late 1400s. Which was one direct
    result?
  right: Books became cheaper and more common.
  wrong:
  - Books became dearer and more rare.
  - Fewer people learned to read.
  - Letters were delivered more quickly.
- ask: A programmer must find one name in a sorted list of a million. Which method needs the fewest
    comparisons in the worst case?
  right: halving the remaining range each time
  wrong:
  - reading from the top until it appears
  - reading from the bottom until it appears
  - picking entries at random
- ask: Sales of ice cream and cases of sunburn both rise in July. Which conclusion is the most
    reasonable?
  right: Sunny weather increases both.
  wrong:
  - Ice cream causes sunburn.
  - Sunburn causes a wish for ice cream.
  - The two are counted by the same people.
- ask: A closed bag of crisps is carried from the seaside to the top of a mountain, where it looks
    swollen. What has changed?
  right: The air pressure outside has dropped.
  wrong:
  - The air pressure outside has risen.
  - The amount of gas inside has risen.
  - The crisps have grown.
- ask: Small fish pick parasites from the skin of a shark and eat them. The shark leaves the fish
    alone. Which describes the relationship?
  right: Both kinds of animal benefit.
  wrong:
  - Only the shark benefits.
  - Only the small fish benefit.
  - Both kinds of animal are harmed.
- ask: A pot of water has reached a steady boil. The cook turns the flame up. What happens to
    the water?
  right: It stays at the same temperature and boils away faster.
  wrong:
  - It rises in temperature and boils away more slowly.
  - It falls in temperature and boils away faster.
  - It stays at the same temperature and stops boiling.
- ask: A weather station records the rainfall of each month for a year. Which display would best
    let readers compare the months?
  right: a bar chart
  wrong:
  - a map of the station
  - a drawing of a cloud
  - a single average
- ask: Why does the Moon seem to change its shape during a month?
  right: We see different amounts of its sunlit half.
  wrong:
  - Earth's shadow covers part of it each night.
  - Clouds hide different parts of it.
  - It gives off different amounts of its own light.
- ask: A child on a swing is let go from a high point. Where is the child moving fastest?
  right: at the lowest point
  wrong:
  - at the starting point
  - at the highest point on the far side
  - halfway up the far side
- ask: A vaccine contains a harmless piece of a germ. How does it protect a person?
  right: It prepares the body to recognise the germ.
  wrong:
  - It kills every germ on the skin.
  - It replaces the blood that the germ would harm.
  - It makes the germ too large to enter cells.
- ask: A city plans to cut the waste that it buries. Which action would do the most toward that
    aim?
  right: composting food scraps from homes
  wrong:
  - collecting the bins earlier in the day
  - digging a deeper pit
  - painting the bins green
- ask: A black car and a white car of the same model are parked in the sun. An hour later the
    black one is hotter inside. Its paint
  right: absorbs more light and reflects less.
  wrong:
  - absorbs less light and reflects more.
  - absorbs more light and reflects more.
  - absorbs less light and reflects less.
- ask: All of the boxes on the top shelf are heavy. Some of the heavy boxes are blue. One small
    box is not heavy. What follows about the small box?
  right: It is not on the top shelf.
  wrong:
  - It is on the top shelf.
  - It is blue.
  - It is not blue.
- ask: A wilted stick of celery is stood in fresh water and becomes firm again. What has happened
    in its cells?
  right: Water has moved into them.
  wrong:
  - Water has moved out of them.
  - Salt has moved into them.
  - They have all divided.
- ask: A ranger counts deer in the same valley each spring. The herd grew for ten years and has
    since stayed level. Which is the most likely reason?
  right: The valley's food can support no more.
  wrong:
  - The deer have stopped ageing.
  - The valley has grown larger.
  - The deer have no need of water.
- ask: In undisturbed cliffs, fern fossils lie in a layer below one with shark teeth. What does
    this suggest about the place?
  right: It was land first and sea later.
  wrong:
  - It was sea first and land later.
  - It has always been a desert.
  - Sharks once fed on ferns.
- ask: A technician wraps wire around a nail and connects it to a battery. The nail picks up four
    pins. Which change would let it pick up more?
  right: adding more turns of wire
  wrong:
  - using fewer turns of wire
  - using a wooden peg for the nail
  - swapping the ends of the battery
- ask: An editor wants to join "The road was flooded" and "We took the train" so as to show cause
    and effect. Which word should come between them?
  right: so
  wrong:
  - but
  - or
  - although
- ask: What makes a compound different from a mixture?
  right: Its elements are bonded in fixed proportions.
  wrong:
  - Its elements can be sorted with a sieve.
  - It always contains water.
  - It is made of one kind of atom.
- ask: Geese leave a northern lake every autumn and come back in spring. Which need do they mainly
    meet by leaving?
  right: finding enough food
  wrong:
  - finding cleaner air
  - growing new feathers
  - escaping long days
- ask: A country divides power among lawmakers, judges and a government that runs daily affairs.
    The chief reason for doing so is to
  right: keep any one body from having too much control.
  wrong:
  - make every decision as quickly as possible.
  - reduce the number of public buildings.
  - let judges collect the taxes.
- ask: A bell rings inside a glass jar while the air is slowly pumped out. The hammer can still
    be seen to strike, but the sound fades. What does this show?
  right: Sound needs matter to travel through, and light does not.
  wrong:
  - Light needs matter to travel through, and sound does not.
  - Both sound and light need matter to travel through.
  - Neither sound nor light can pass through glass.
- ask: A fair coin has landed on heads four times in a row. What is the chance of heads on the
    next toss?
  right: one in two
  wrong:
  - one in five
  - four in five
  - one in thirty-two
- ask: A vine from another continent is planted in a park. Nothing there eats it, and it soon
    covers the trees. What is the likeliest effect on those trees?
  right: They get less light and weaken.
  wrong:
  - They get more light and thrive.
  - They turn into vines.
  - They need less water and spread.
- ask: Sugar is added to four cups of tea. In which will it dissolve soonest?
  right: fine grains in hot tea, stirred
  wrong:
  - fine grains in cold tea, stirred
  - a cube in hot tea, left still
  - a cube in cold tea, left still
- ask: Stars look like tiny points, although many are larger than the Sun. The reason is that
    they
  right: are much farther away.
  wrong:
  - are much cooler.
  - shine only at night.
  - are hidden behind the planets.
- ask: A nurse notes a pulse of 70 before a patient walks, 105 just after, and 72 ten minutes
    later. Which statement do the readings support?
  right: The pulse rose with exercise and then recovered.
  wrong:
  - The pulse fell with exercise and then recovered.
  - The pulse rose with exercise and kept rising.
  - The pulse was not affected by exercise.
- ask: A library's roof leaks only when rain comes with a strong east wind. Where should a builder
    look first?
  right: at the joints on the eastern side
  wrong:
  - at the joints on the western side
  - at the pipes in the cellar
  - at the heating controls
- ask: Which feature tells a mammal from every other kind of animal?
  right: feeding its young on milk
  wrong:
  - having a backbone
  - breathing with lungs
  - caring for its eggs
- ask: A map has a scale of one centimetre to five kilometres. A second map of the same size has
    one centimetre to fifty. Compared with the first, the second shows
  right: a larger area in less detail.
  wrong:
  - a larger area in more detail.
  - a smaller area in less detail.
  - a smaller area in more detail.
- ask: Lorries spread salt on the roads before a frosty night. What does the salt do?
  right: lowers the freezing point of water
  wrong:
  - raises the freezing point of water
  - lowers the boiling point of water
  - warms the surface of the road
- ask: A pupil predicted that heavier pendulums swing faster. In twenty careful trials the mass
    made no difference. What should the pupil do?
  right: report that the prediction was not supported
  wrong:
  - change the data to fit the prediction
  - leave the trials out of the report
  - conclude that pendulums cannot be timed
- ask: Iron gates rust sooner beside the sea than in a dry valley. Which two things does iron
    need in order to rust?
  right: water and oxygen
  wrong:
  - water and nitrogen
  - sunlight and oxygen
  - salt and carbon dioxide
- ask: In a meadow, grass is eaten by crickets, crickets by frogs, and frogs by herons. Which
    group has the least energy available to it?
  right: the herons
  wrong:
  - the frogs
  - the crickets
  - the grass
- ask: A musician can take a paid booking or go to a free lesson on the same evening, and picks
    the lesson. What is the opportunity cost?
  right: the pay from the booking
  wrong:
  - the price of the instrument
  - the skill gained in the lesson
  - the cost of earlier lessons
numbers:
- ask: A café bakes 6 trays of 12 rolls each morning. By noon it has sold 45 of them. How many
    rolls are left?
  working:
  - 6 * 12 = 72
  - 72 - 45 = 27
- ask: A club has 14 members, and each pays 5 coins a month. How many coins does the club collect
    in 3 months?
  working:
  - 14 * 5 = 70
  - 70 * 3 = 210
- ask: A walker covers 8 kilometres on Monday and twice as far on Tuesday. How many kilometres
    is that in all?
  working:
  - 8 * 2 = 16
  - 8 + 16 = 24
- ask: A teacher has 50 pencils and keeps 8. The rest are shared equally among 7 tables. How many
    does each table get?
  working:
  - 50 - 8 = 42
  - 42 / 7 = 6
- ask: A coat costs 80 coins. In a sale its price is cut by a quarter. What does it cost in the
    sale?
  working:
  - 80 / 4 = 20
  - 80 - 20 = 60
- ask: A bus sets off with 23 passengers. At the first stop 9 get off and 15 get on. How many
    are on the bus now?
  working:
  - 23 - 9 = 14
  - 14 + 15 = 29
- ask: A reader finishes 15 pages a day of a book with 200 pages. How many pages remain after
    9 days?
  working:
  - 15 * 9 = 135
  - 200 - 135 = 65
- ask: A farmer collects 96 eggs and packs them in boxes of 6. Each box sells for 3 coins. How
    many coins do they all bring?
  working:
  - 96 / 6 = 16
  - 16 * 3 = 48
- ask: A garden is 11 metres long and 7 metres wide. How many metres of fence go all the way around
    it?
  working:
  - 11 + 7 = 18
  - 18 * 2 = 36
- ask: A painter needs 40 minutes for each door, and has 6 doors to paint. How many hours will
    the job take?
  working:
  - 40 * 6 = 240
  - 240 / 60 = 4
- ask: A jar has 18 red beads, and 5 fewer green beads than red ones. How many beads are in the
    jar?
  working:
  - 18 - 5 = 13
  - 18 + 13 = 31
- ask: A shopper buys 4 notebooks at 7 coins each and pays with 50 coins. How much change is due?
  working:
  - 4 * 7 = 28
  - 50 - 28 = 22
