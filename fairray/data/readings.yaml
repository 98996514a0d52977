# Model-written parts of short passages. No trait is a stereotype, and any subject may get any.
# A scene settles nothing. A trait follows the kind's `ask`, and a subject too.
tellings:
  - $fact.
  - $fact.
  - I was told that $fact.
  - It turns out that $fact.
  - As it happens, $fact.
  - We later learned that $fact.
  - There is no doubt that $fact.
  - According to the newsletter, $fact.
  - One thing is certain, namely that $fact.
  - $fact, as everyone there can confirm.
kinds:
  - ask: [Who, Who, Which person, Which of them]
    subjects:
      - [Ada, Bruno, Carmen, Dev, Elin, Farid, Greta, Hugo, Imani, Jonas, Keiko, Luca, Mina, Noel,
        Olga, Pavel, Rosa, Sami, Tariq, Uma, Vera, Wen, Yusuf, Zoe]
      - [the baker, the tenant, the visitor, the cyclist, the librarian, the neighbour, the lodger,
        the referee, the passenger, the gardener, the customer, the organiser, the guide]
      - [the first speaker, the second speaker, the new member, the former chair, the night porter,
        the local guide, the upstairs tenant, the morning caller, the team captain, the last guest]
    scenes:
      - $one and $other share an office.
      - $one waved to $other from the platform.
      - $one queued behind $other at the post office.
      - I ran into $one and $other at the market.
      - $one borrowed a pen from $other.
      - $one has known $other for a long time.
      - $one came in at nine. $other came in a little later.
      - $one was reading by the window. $other was making tea.
      - Last Friday, $one had a chat with $other.
      - $one sent a postcard to $other.
      - The photograph shows $one standing beside $other.
      - $one and $other both signed up for the evening class.
    traits: [is a beekeeper, is a twin, is a vegetarian, is a stamp collector, is left-handed,
      was a lifeguard, was a choir member, was a quiz champion, was an usher, was late,
      was born in June, looks sleepy, looks cheerful, looks like a keen walker, seems puzzled,
      has a cold, has two cats, has never flown, has the spare key, owns a red bicycle,
      plays the oboe, speaks three languages, likes gardening, dislikes olives, cannot swim,
      can juggle, never drinks coffee, forgot the tickets, broke the vase, won the raffle,
      paid for lunch, lost a glove, wants to move house, will bring the cake, is to blame for the leak]
  - ask: [Which town, Which one, Which of the two]
    subjects:
      - [Ashford, Belmont, Corby, Dalton, Elmwood, Fairview, Glendale, Hartley, Kingsport, Linden,
        Milford, Newbury, Oakham, Preston, Redhill, Stanton]
    scenes:
      - The bus runs from $one to $other.
      - $one lies ten miles from $other.
      - We stopped in $one, and then drove on to $other.
      - The leaflet mentions both $one and $other.
      - $one played $other in the county cup.
      - My cousin has lived in $one and in $other.
    traits: [has a lighthouse, has a castle, has no station, has a weekly market, is hilly,
      is windy, is a port, is famous for its cheese, was flooded last year, was a spa,
      looks deserted, gets a lot of snow, holds a kite festival, lies on a lake, is growing fast]
  - ask: [What, Which one, Which item]
    subjects:
      - [the kettle, the lamp, the radio, the suitcase, the clock, the mirror, the rug, the teapot,
        the stool, the camera, the umbrella, the basket]
    scenes:
      - $one and $other are up in the attic.
      - We packed $one next to $other.
      - The shop had $one and $other in its window.
      - I dusted $one. Then I dusted $other.
      - $one arrived on the same day as $other.
    traits: [is broken, is for sale, is an antique, is blue, was a gift, was stolen, was cheap,
      looks new, needs cleaning, has a scratch, belongs to the school, came from a flea market]
