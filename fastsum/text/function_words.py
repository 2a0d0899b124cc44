"""Short lists of function words. Stock lists for these languages also drop words such as fire, trabajo and governo."""

FUNCTION_WORDS = {
    "en": """
        about above after again against ain all also although am amp an and another any are aren as at be because been
        before being below between both but by can cannot cant could couldn did didn didnt do does doesn doesnt doing
        don dont down during each either else even ever every few for from further get gets getting got had hadn has
        hasn have haven having he her here hers herself him himself his how however if im in into is isn isnt it its
        itself ive just let like ll many me might more most much must my myself neither no nor not now of off on once
        only onto or other others our ours ourselves out over own per re really rt same shall she should shouldn since
        so some still such than that thats the their theirs them themselves then there these they this those though
        through thus to too under until up upon ur ve very via was wasn we were weren what whats when where whether
        which while who whom whose why will with within without wont would wouldn yet you your youre yours yourself
    """,
    "es": """
        ahí ahora al algo algún alguna algunas algunos allí ante antes aquel aquella aquí así aun aún aunque cada como
        cómo con contra cual cuál cuales cuando cuándo de del desde donde dónde durante el él ella ellas ellos en
        entre era eran eres es esa esas ese eso esos esta está estaba estamos están estar estas estás este esto estos
        estoy fue fueron ha había hace hacer hacia han hasta hay he hemos la las le les lo los mas más me mi mí mis
        misma mismo mucha muchas mucho muchos muy nada ni no nos nosotros nuestra nuestras nuestro nuestros os otra
        otras otro otros para pero por porque pq puede pueden pues que qué quien quién quienes se sea ser será si sí
        sido siempre sin sino sobre solo sólo somos son soy su sus también tan tanto te tenemos tener tengo ti tiene
        tienen toda todas todo todos tras tu tú tus un una unas uno unos usted ustedes va vamos van vos voy ya yo
    """,
    "pt": """
        agora ainda ao aos aquela aquele aqui as às assim até cada com como da das de dela dele deles depois do dos
        ela elas ele eles em então entre era essa essas esse esses esta está estão estar este estou eu faz foi foram
        há isso isto já lá lhe mais mas me mesmo meu meus minha muito na nada não nao nas nem no nos nós nossa nosso
        num numa onde os ou para pela pelo pode por porque pq pra pro qual quando que quem são se sem ser será seu
        seus só sobre sou sua suas tá também tão te tem têm tenho ter tinha to tô toda todo todos tu tudo um uma vai
        vc você vocês vou
    """,
    "fr": """
        ai alors après as au aussi aux avait avant avec avez avoir avons bien ça ce cela celle celui ces cet cette
        chez comme dans de depuis des donc dont du elle elles en encore entre es est et étaient était été êtes être eu
        faire fait il ils je la là le les leur leurs lui ma mais me même mes moi mon ne ni nos notre nous on ont ou où
        par parce pas peu peut plus pour pourquoi qu quand que quel quelle qui quoi rien sa sans se sera ses si sommes
        son sont sous suis sur ta te tes toi ton tous tout toute toutes très trop tu un une va vers vos votre vous
    """,
    "de": """
        aber alle allen alles als also am an auch auf aus bei beim bin bis bist da damit dann das dass dein deine dem
        den denn der des dich die dies diese diesem diesen dieser dieses dir doch du durch ein eine einem einen einer
        eines er es etwas euch für gegen gibt hab habe haben hat hatte hier ich ihm ihn ihr ihre im immer in ins ist
        ja jetzt kann kein keine können mal man mehr mein meine mich mir mit muss nach nicht nichts noch nun nur ob
        oder ohne schon sehr sein seine seit sich sie sind so soll über um und uns unser unsere unter vom von vor war
        waren warum was weil wenn wer werden wie wieder wir wird wo wurde zu zum zur zwischen
    """,
    "it": """
        abbiamo ad agli ai al all alla alle allo anche ancora avere che chi ci come con cosa così cui da dai dal dall
        dalla degli dei del dell della delle dello di dopo dove ed era essere fa fare gli già ha hai hanno ho il in io
        la le lei lo loro lui ma mai me mi mia mio molto ne negli nei nel nell nella nelle noi non nostra nostro ogni
        ora per perché però più poi può qua quale quando quella quelli quello questa queste questi questo qui se sei
        sempre senza si sia siamo solo sono sta su sua sui sul sulla suo te ti tra tu tua tuo tutte tutti tutto un una
        uno vi voi
    """,
}
