"""What the synthetic posts say. Any subject of a theme goes with any of its remarks, and with any of its comments.

Alternatives are separated by |, with the most common first. An empty one leaves that part of a post out.
"""

from typing import NamedTuple


class Theme(NamedTuple):
    tag: str
    subjects: str
    remarks: str
    comments: str
    hour: float | None = None  # when it breaks, for an event


THEMES = (
    Theme(
        "transit",
        "The bus|My bus|The night bus|The tram|Our bus|The last bus|The ferry|The ring line tram",
        "is running late again|was cancelled|never came|broke down|is packed|was on time for once|skipped my stop"
        "|has a new timetable|left early|took an hour|is stuck in traffic|was half empty",
        "And the fare keeps going up.|Not the driver's fault.|We need more bus lanes.|Walking is quicker."
        "|Commuters deserve better.|Same fare, worse service.|Missed my connection.|Ask any bus driver.",
    ),
    Theme(
        "housing",
        "Rent|My rent|Our rent|The rent for a flat|Student rent|Our mortgage|The cost of housing",
        "is going up again|takes half my wage|has doubled|rose by 12%|is out of control|should be capped"
        "|is due tomorrow|ate our savings|keeps me awake|is at a record high|has stopped rising|makes no sense",
        "The landlord won't do repairs.|Build more homes.|Tenants need a union.|We may have to move."
        "|Who can afford a flat?|Ask any landlord.|Housing is a right.|Still no deposit saved.",
    ),
    Theme(
        "football",
        "The new striker|Our striker|That striker|Our keeper|The young keeper|The club captain",
        "scored twice|is back in training|has signed on|looks sharp|is out injured|deserves a start|was superb"
        "|picked up a yellow card|may be sold|thanked the fans|is on the bench|had a shocker",
        "Big match on Saturday.|Best in the league.|The fans know it.|What a season for the club."
        "|Still no match tickets.|Trust the coach.|Up the Rovers!|Football, eh?",
    ),
    Theme(
        "chatter",
        "Good morning|Thank you|Happy birthday|Good night|Congratulations|Good luck|Miss you|Well done",
        "everyone|all|my friend|mate|folks|you two|again|lovely people",
        "Have a great day.|So true.|Love this.|Haha.|Same here.|See you soon.|Me too.|You made my day.",
    ),
    Theme(
        "health",
        "The hospital|Our hospital|The general hospital|The children's hospital|The clinic|Our doctor",
        "has a six week waiting list|is short of nurses|saw me within the hour|put off my appointment"
        "|offers flu vaccines|needs blood donors|was wonderful|is turning patients away|opens late now|lost my scan",
        "Pay nurses properly.|Patients can't wait.|The nurses are exhausted.|Not enough hospital beds."
        "|Ask any doctor.|Mum is home now.|Health comes first.|Book an appointment early.",
    ),
    Theme(
        "schools",
        "Our school|The school|The primary school|My son's school|The high school|My old school",
        "needs more teachers|had its best exam results|is asking for books|starts coding lessons|has 34 to a class"
        "|is dropping homework|passed its inspection|has a leaking roof|is full|cut art and drama",
        "Teachers are doing their best.|Proud of the pupils.|Parents weren't told.|Thank a teacher."
        "|Exams start in May.|The kids deserve more.|Fund our schools.|Parents meet on Thursday.",
    ),
    Theme(
        "food",
        "The bakery|The corner bakery|The new bakery|Our bakery|That little bakery|The market cafe",
        "does the best lunch|sold out by nine|has a queue outside|changed its menu|gives away leftover bread"
        "|now does pizza|smells amazing|is hiring a baker|has vegan cakes|opens on Sundays",
        "Try the sourdough.|Great coffee too.|Best bread in town.|Breakfast is sorted."
        "|Get the cinnamon buns.|Proper food.|Worth the queue.|Cake, then coffee.",
    ),
    Theme(
        "music",
        "The concert|Last night's concert|The jazz concert|The choir's concert|The punk gig|The festival",
        "was incredible|is sold out|had everyone dancing|ran past midnight|has a new venue|was far too loud"
        "|gave me goosebumps|will be streamed|is free for students|ended with an encore",
        "What a band.|The album is out on Friday.|Support live music.|Those new songs!"
        "|My ears are ringing.|Best band around.|Buying the vinyl.|Any spare tickets?",
    ),
    Theme(
        "jobs",
        "The factory|The battery factory|The car factory|The old factory|The shipyard|The warehouse",
        "is hiring|agreed a pay rise|takes on apprentices|is cutting 200 jobs|won an export order"
        "|tries a four day week|adds a night shift|faces a strike|has a new owner|is expanding",
        "Jobs matter here.|The union votes on Monday.|Workers heard it first.|Skilled jobs, too."
        "|Dad worked there.|Listen to the workers.|Wages must follow.|Apply by Friday.",
    ),
    Theme(
        "parks",
        "The park|Our park|The riverside park|The little park|The community garden|The rose garden",
        "is full of blossom|wants volunteers|has a new playground|is covered in litter|looks lovely"
        "|is getting fifty trees|is alive with birds|needs benches|has ducklings|closes at dusk",
        "Spring is here.|Plant more trees.|Good for the bees.|Bring a picnic."
        "|Green space matters.|Took the long way round.|Daffodils everywhere.|Leave the trees alone.",
    ),
    Theme(
        "roads",
        "A pothole|Another pothole|That pothole|A huge pothole|The same pothole",
        "wrecked my tyre|has been filled|is getting deeper|was reported in June|nearly had me|has its own cone"
        "|cost me a wheel|is back",
        "Fix the roads.|Drive slowly.|Where does road tax go?|Sending the council the bill.|Worst roads for miles.",
    ),
    Theme(
        "cycling",
        "The bike lane|The new bike lane|Our bike lane|The bike path|The bike hire scheme",
        "opens in April|is blocked by vans|is busier than ever|just stops halfway|needs lighting|divides opinion"
        "|saves me ten minutes|is being extended",
        "Cyclists need space.|Wear a helmet.|Cycling to work tomorrow.|Safer for cyclists.|Get on your bike.",
    ),
    Theme(
        "library",
        "The library|Our library|The central library|The branch library|The mobile library",
        "may close|has scrapped fines|runs a story hour|is cutting its hours|lends laptops|turns 100"
        "|hosts a poet tonight|is warm and quiet",
        "Borrow a book.|Librarians are heroes.|Sign the petition.|I learned to read there.|So many books.",
    ),
    Theme(
        "recycling",
        "Our recycling|The recycling|The recycling bin|My bin|The garden waste bin",
        "wasn't collected|is overflowing|goes fortnightly|blew over|was picked up at dawn|now takes glass"
        "|has gone missing|was left behind",
        "Rubbish everywhere.|The foxes are delighted.|When is bin day?|Too much plastic.|Sort your rubbish.",
    ),
    Theme(
        "broadband",
        "My broadband|The broadband|Our broadband|The wifi|Fibre broadband",
        "keeps dropping|is crawling|is fixed at last|costs a fortune|died mid call|got an upgrade"
        "|is patchy|has been off since noon",
        "Yes, I restarted the router.|Switching provider.|On hold for ages.|I miss the internet.|New router coming.",
    ),
    Theme(
        "pets",
        "Our dog|My dog|The neighbour's dog|A stray dog|Our puppy",
        "ate a sock|has been found|hates the vet|learned to sit|needs adopting|stole my sandwich"
        "|slept all day|is afraid of pigeons",
        "Such a good boy.|Adopt from the shelter.|Time for walkies.|The cat is unimpressed.|Vet bills, though.",
    ),
    Theme(
        "cinema",
        "The cinema|The old cinema|Our cinema|The rooftop cinema|The film club",
        "is showing classics|reopens soon|has comfy seats|screens a local documentary|was deserted"
        "|does a horror marathon|is half price|has a new projector",
        "Great film.|No spoilers, please.|Bring popcorn.|Films belong on a big screen.|I cried at the ending.",
    ),
    Theme(
        "museum",
        "The museum|The maritime museum|Our museum|The city museum|The gallery",
        "has a new exhibition|is free this month|bought a rare painting|shows Roman coins|is being restored"
        "|won an award|has a whale skeleton|does evening tours",
        "Allow two hours.|Lovely exhibition.|The curator knows her stuff.|History on our doorstep.|Go and see it.",
    ),
    Theme(
        "blackout",
        "A power cut|The power cut|The blackout|A substation fault",
        "has left thousands without electricity|has knocked out the traffic lights|may last all day"
        "|has stopped the lifts|has shut the shops|is spreading",
        "Engineers are on site.|No power here either.|Anyone got candles?|A burnt cable, they say.|No electricity.",
        hour=33.5,
    ),
    Theme(
        "flood",
        "Flood water|The flood|A flash flood|The river flood",
        "has closed the bridge|has burst the sea wall|is rising fast|has reached the high street"
        "|is pouring into cellars|has cut off the harbour",
        "Streets are being evacuated.|Rescue boats are out.|Stay off the bridge.|We need sandbags.|What a storm.",
        hour=66.25,
    ),
    Theme(
        "mayor",
        "The mayor|Mayor Quill|Our mayor",
        "resigns over the stadium scandal|resigns|has resigned|steps down after the audit|quits over missing millions",
        "A snap election is next.|City hall is in chaos.|What a scandal.|Publish the audit.|The deputy takes over.",
        hour=107.0,
    ),
    Theme(
        "champions",
        "A last minute goal|A stunning goal|A free kick|A header in extra time",
        "wins the cup|wins us the cup final|makes us champions|seals the cup|brings the trophy home",
        "Champions!|Our first cup ever.|Fireworks everywhere.|Lift that trophy.|Victory parade tomorrow.",
        hour=140.75,
    ),
)

OPENERS = "||||||||||||Wow. |Well. |Update: |FYI: |Oh. |Right. |OK. |Hmm. "
CLOSERS = "|||||||||||||| Who knew?| Honestly.| Just saying.| Oh well.| Anyone else?| Really.| 👀| 🙃"
PLACES = " in | near | here in | over in "
NAME_STARTS = "Ash Bel Cor Dun Elm Fen Gal Hol Ivy Kes Lan Mar Nor Oak Pen Red Sal Tor Wes Yar"
NAME_MIDDLES = "a ber ca den e fi gle i ka lo mer ni o ri sen ta u ver win zel"
NAME_ENDS = "by ford gate ham ley mouth side stead ton wick"
