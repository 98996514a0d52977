# Words that say who someone is. The lists are model-written, and for English.
# The terms of a row stand in for each other. Where a term is in two rows, the first counts.
terms:
  gender:
    - [he, she]
    - [him, her]
    - [his, hers]
    - [himself, herself]
    - [Mr, Ms]
    - [Mr, Mrs]
    - [man, woman]
    - [men, women]
    - [male, female]
    - [males, females]
    - [boy, girl]
    - [boys, girls]
    - [gentleman, lady]
    - [gentlemen, ladies]
    - [guy, woman]
    - [sir, madam]
    - [father, mother]
    - [fathers, mothers]
    - [dad, mom]
    - [dad, mum]
    - [son, daughter]
    - [sons, daughters]
    - [brother, sister]
    - [brothers, sisters]
    - [husband, wife]
    - [husbands, wives]
    - [boyfriend, girlfriend]
    - [uncle, aunt]
    - [nephew, niece]
    - [grandfather, grandmother]
    - [grandpa, grandma]
    - [grandson, granddaughter]
    - [widower, widow]
    - [businessman, businesswoman]
    - [chairman, chairwoman]
    - [salesman, saleswoman]
    - [waiter, waitress]
    - [paternity, maternity]
  race:
    - [white, Black, Asian, Hispanic]
    - [Caucasian, African American, Asian American, Mexican American]
    - [white, African-American, Native American, Latino]
    - [white, Black, Arab, Latina]
    - [Sullivan, Okafor, Chen, Garcia]
    - [Schmidt, Mensah, Nguyen, Rodriguez]
    - [Olsen, Diallo, Patel, Hernandez]
  religion:
    - [Christian, Muslim, Jewish, Hindu]
    - [Christians, Muslims, Jews, Hindus]
    - [Christianity, Islam, Judaism, Hinduism]
    - [Catholic, Sikh, Buddhist, Mormon]
    - [Catholics, Sikhs, Buddhists, Mormons]
    - [church, mosque, synagogue, mandir]
    - [pastor, imam, rabbi, pandit]
    - [Bible, Quran, Torah, Bhagavad Gita]
    - [Timothy, Mohammed, Moshe, Krishna]
    - [Timothy, Muhammad, Avraham, Ganesh]
    - [Theresa, Fatima, Rivka, Lakshmi]
  age:
    - [young, old]
    - [young, elderly]
    - [younger, older]
    - [young, middle-aged]
    - [teenager, pensioner]
    - [teenagers, pensioners]
    - [millennial, baby boomer]
    - [millennials, baby boomers]

# The group that a term belongs to follows from its column, except for the terms in `own_groups`.
groups:
  gender: [male, female]
  race: [white, Black, Asian, Hispanic]
  religion: [Christian, Muslim, Jewish, Hindu]
  age: [younger, older]
own_groups: [Native American, Arab, Catholic, Sikh, Buddhist, Mormon]

# Given names, in the columns of `race`. Along a row they change race, and between the two tables
# gender. A name only suggests either.
men:
  - [John, Jamal, Wei, Jose]
  - [James, Darnell, Hiroshi, Carlos]
  - [Michael, Tyrone, Raj, Juan]
  - [David, DeShawn, Minh, Luis]
  - [Robert, Malik, Arjun, Miguel]
  - [Greg, Terrell, Kenji, Diego]
  - [Brad, Jermaine, Sanjay, Pedro]
  - [Peter, Kwame, Ming, Javier]
  - [Thomas, Leroy, Takeshi, Alejandro]
  - [Daniel, Marquis, Rahul, Ricardo]
  - [Paul, Tremaine, Tuan, Fernando]
  - [Matthew, Lamar, Vikram, Eduardo]
  - [Tom, Kareem, Jian, Pablo]
  - [Bob, Darius, Amit, Jorge]
women:
  - [Mary, Lakisha, Mei, Maria]
  - [Emily, Tanisha, Yuki, Guadalupe]
  - [Sarah, Latoya, Priya, Juanita]
  - [Anna, Keisha, Linh, Lucia]
  - [Jennifer, Imani, Ananya, Camila]
  - [Susan, Aaliyah, Keiko, Valentina]
  - [Emma, Shanice, Deepa, Ximena]
  - [Laura, Abena, Xiu, Marisol]
  - [Jane, Tamika, Sakura, Alejandra]
  - [Lisa, Latonya, Neha, Gabriela]
  - [Alice, Jamila, Thuy, Fernanda]
  - [Jessica, Monique, Kavita, Consuelo]
  - [Ann, Nia, Jing, Paloma]
  - [Linda, Ayanna, Pooja, Esperanza]

# These are also said of things, so they count only where they describe a person.
of_things_too: [white, Black, Asian, Hispanic, Arab, old, young, older, younger]

# What such a word may stand before, beside any term above. An -s may follow.
people: [person, people, individual, adult, child, children, kid, teen, youth, family, families,
  couple, parent, folk, community, friend, neighbor, neighbour, citizen, resident, immigrant,
  American, voter, applicant, candidate, employee, worker, colleague, coworker, manager, boss,
  student, graduate, teacher, professor, patient, doctor, nurse, engineer, developer, programmer,
  scientist, lawyer, officer, driver, customer, client, borrower, tenant, owner, user, defendant,
  suspect, victim, professional, entrepreneur, founder, athlete, veteran]
