"""What the synthetic posts say. Any subject of a theme goes with any of its remarks."""

from typing import NamedTuple


class Theme(NamedTuple):
    tag: str
    subjects: str  # alternatives, separated by |, the most common first
    remarks: str
    hour: float | None = None  # when it breaks, for an event


THEMES = (
    Theme(
        "transit",
        "the night bus|the morning tram|the airport train|the ring line|the harbour ferry|the school bus",
        "is running late again and the platform is packed|was cancelled with no warning for commuters"
        "|now costs more, and the fare buys a worse service|finally has a timetable that drivers can keep"
        "|broke down between stops with passengers inside|gets new carriages with room for bikes",
    ),
    Theme(
        "housing",
        "rent for a small flat|the price of a family house|a room in a shared flat|a first mortgage|student housing",
        "takes half of an average wage|has gone up for the third year in a row|is out of reach for young tenants"
        "|should be capped until landlords do repairs|will only get cheaper if the council builds homes",
    ),
    Theme(
        "football",
        "the new striker|our captain|the young keeper|the reserve winger|the veteran defender",
        "trained with the squad before the cup final|signed a contract for three more seasons"
        "|is the best player the club has had in years|may miss the match with a knee injury"
        "|thanked the fans who queued for tickets",
    ),
    Theme(
        "food",
        "the corner bakery|the new noodle bar|the fish market cafe|the vegan kitchen|the old pizza place",
        "serves the best lunch in town|has a queue out of the door by breakfast|changed its menu and kept the soup"
        "|cooks with vegetables from local farms|gives leftover bread to the food bank",
    ),
    Theme(
        "health",
        "the general hospital|the walk-in clinic|our family doctor|the dental surgery|the late pharmacy",
        "has a waiting list of six weeks for patients|is short of nurses this winter|offers free flu vaccines"
        "|opens longer for urgent appointments|needs blood donors of every type",
    ),
    Theme(
        "schools",
        "the primary school|the science college|the evening academy|the music school|the public library",
        "needs more teachers and smaller classes|posted its best exam results yet|asks parents to donate books"
        "|starts free coding lessons for pupils|keeps its homework club open in the holidays",
    ),
    Theme(
        "music",
        "the jazz trio|a local punk band|the youth orchestra|the folk choir|the resident DJ",
        "played a sold out concert last night|releases a debut album on vinyl|joins the summer festival lineup"
        "|is back on stage with new songs|had the whole crowd dancing at the encore",
    ),
    Theme(
        "jobs",
        "the battery factory|a software startup|the shipyard|the wind farm company|the parcel warehouse",
        "is hiring two hundred workers|agreed a pay rise with the union|takes on apprentices this spring"
        "|moves its staff to a four day week|won an export order that secures jobs",
    ),
    Theme(
        "parks",
        "the riverside park|the community garden|the botanical walk|the nature reserve|the old orchard",
        "is full of spring blossom and birds|wants volunteers to plant trees|has a new playground and cycle path"
        "|is covered in litter after the weekend|counted more bees and butterflies this year",
    ),
    Theme(
        "blackout",
        "a power cut|a substation fault|the blackout",
        "has left thousands of homes without electricity|has knocked out traffic lights and lifts"
        "|will last until engineers replace a burnt cable",
        hour=33.5,
    ),
    Theme(
        "flood",
        "the storm surge|flood water|the swollen river",
        "has burst the sea wall, and streets are being evacuated|has closed the main bridge to all traffic"
        "|is rising fast as rescue boats hand out sandbags",
        hour=66.25,
    ),
    Theme(
        "mayor",
        "the mayor|the head of city hall",
        "resigns over the stadium budget scandal|steps down after auditors find missing millions"
        "|quits, and a snap election is called",
        hour=107.0,
    ),
    Theme(
        "champions",
        "a last minute goal|a stunning free kick|a header in extra time",
        "wins the cup for the first time in history|makes us champions, and the trophy is coming home"
        "|seals the victory and sets off fireworks",
        hour=140.75,
    ),
)

OPENERS = "||||Wow, |So |Apparently |Update: |Just heard that |Honestly, |Word is that |For the record, "
PLACES = "In|Near|Over in|Around|Here in"
CLOSERS = "|||||| What a week.| Who knew?| About time.| Unbelievable.| Pass it on.| Thoughts?| More soon.| 👀"
NAME_STARTS = "Ash Bel Cor Dun Elm Fen Gal Hol Ivy Kes Lan Mar Nor Oak Pen Red Sal Tor Wes Yar"
NAME_MIDDLES = "a ber ca den e fi gle i ka lo mer ni o ri sen ta u ver win zel"
NAME_ENDS = "by ford gate ham ley mouth side stead ton wick"
