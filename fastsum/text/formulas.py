"""Words with which people greet, thank, praise, invite and point. They say what a post does, and not what it is about.

Unlike function words they stay in a post's vector, so that greetings gather in clusters of their own.
"""

FORMULA_WORDS = {
    "en": """
        absolutely actually afternoon ago agree already always amazing amid amidst announce announced announcing
        anyone anything appreciate appreciated article available awesome back bad beautiful best better big birthday
        blog breaking brilliant call came celebrate celebrated celebrates celebrating celebration check cheers click
        come comes coming condolences congrats congratulate congratulations contact continue continues conversation
        daily damn day days dear definitely delighted details discuss discussed discussing discussion dm done due
        email enjoy enjoyed enjoying episode everybody everyone everything exactly excellent excited fantastic
        favorite favourite feel feeling feels find folks forward friend friends fuck full fun glad go goes going gone
        gonna good goodnight gotta grateful great guy guys haha hahaha happen happened happening happy hear heard
        heart hello help helping hey hi honor honored honoring honour hope hoping host hosted hosting huge idea
        important incredible indeed info information interesting interview join joined joining keep keeping kind knew
        know last latest learn learning link listen listening little live lmao lol look looked looking looks lot lots
        love loved lovely luck made make makes making man maybe meet meeting minutes month months morning need needed
        needs never new news newsletter next nice night nothing oh ok okay omg one opportunity page people person
        photo photos pic pics please pleased pleasure pls podcast post posted prayers praying pretty probably project
        projects proud put question questions read reading ready register reply right rsvp sad saddened said say
        saying says see seeing seem seems seen share shared sharing shit sign someone something soon sorry speak
        speaking start started starting stay stop story stuff support supporting sure take takes taking talk talking
        team tell thank thankful thanks thing things think thinking thought thoughts thread thx time today together
        told tomorrow tonight totally truly try trying tune tweet two update updated updates use used using video
        videos visit visited visiting wait waiting wanna want wanted wants watch watching way webinar website week
        weekend weeks welcome well went wish wishes wishing wonderful work worked working wow wrong wtf yeah year
        years yes yesterday
        monday tuesday wednesday thursday friday saturday sunday
    """,
    "es": """
        abrazo acompañamos acompañar acá adelante alegría amiga amigo amigos amor ayer año años beso bien bienvenido
        buen buena bueno cariño charla charlando compartimos compartir conversando cosa creo cumple cumpleaños decir
        dice disfrutar día días encuentro enorme entrevista equipo escuchar estaré estuve estuvimos favor felicidades
        felicitaciones feliz gente gracias gran grande gusta hermoso hola hora hoy hs invito jaja jajaja jajajaja
        junto juntos lindo mañana mejor minutos mirá noche nota nueva nuevo orgullo querido quiero recibimos
        recorrimos reunimos reunión saludo seguimos seguir semana tarde trabajando ver vez vida video visitamos vivo
        asi ir jeje poco xd
        lunes martes miércoles jueves viernes sábado domingo
    """,
    "pt": """
        abraço acho amanhã amigo amo amor aniversário assim beijo bem boa bom cara coisa dia favor feliz gente hoje
        kkk kkkk kkkkk lindo mano melhor noite novo obrigada obrigado olá ontem parabéns queria quero sei semana tarde
        ver vida vídeo ja ta vo
    """,
    "fr": """
        aime ami anniversaire aujourd beau belle bon bonjour bonne bonsoir bravo chose demain dire dit félicitations
        gens grand hier hui jamais jour matin mdr merci nouveau oui salut semaine soir super toujours vidéo voir
        vraiment
    """,
    "de": """
        abend bitte dank danke einfach freuen ganz geburtstag geht gerne gestern glückwunsch gut guten hallo herzlich
        heute leider leute liebe machen morgen neue schön sehen super tag toll video viel woche
    """,
    "it": """
        amico auguri bella bello bene bravo buon buona buonasera buongiorno ciao complimenti domani ecco fatto giorno
        grande grazie ieri nuovo oggi sera settimana vedere video
    """,
    "id": """
        aja banget deh dong ga gak gue gw kak kalo lo mau nih selamat sih udah yg
    """,
    "ja": """
        今日 明日 昨日 思う 自分 好き 大好き 本当 本当に 最近 時間 感じ 言う 良い 楽しみ
        嬉しい 可愛い お願い 願い 失礼 最高 無理 普通 全然 一緒 多分 絶対 意味 気持ち 誕生 ww www wwww
    """,
    "ko": """
        진짜 정말 너무 완전 그냥 근데 아니 약간 많이 계속 다시 이제 지금 오늘 오늘도 내일 어제 요즘 하루 내가 나는 나도
        제가 저는 저도 이거 이건 그거 이렇게 그렇게 사람 생각 존나 ㅋㅋ ㅋㅋㅋ ㅠㅠ 같아 같은 있는 없는 하는 하고 하는데
        했는데 좋아 좋은 사랑해 감사합니다 안녕하세요 축하해 합니다 있습니다
    """,
    "th": """
        ครับ ค่ะ คะ จ้า เลย มาก จริง แบบ อยาก ชอบ รัก น่ารัก ขอบคุณ สวัสดี วันนี้ พรุ่งนี้ ตอน คน ใคร อะไร ทำไม ทำ คิด
        รู้ บอก พูด เธอ กู มึง วะ อ่ะ แล้ว ไม่ ดี ดู
    """,
    "zh": """
        哈哈 哈哈哈 呵呵 嘻嘻 谢谢 感谢 早安 晚安 你好 不错 真的 真是 觉得 知道 不知道 喜欢 今天 明天 昨天 现在 看看
        好像 转发 分享 回复 微博 支持 厉害 生日 快乐 恭喜 加油 感觉 东西 时候 应该 看到 这种 好好
        吃惊 鼓掌 偷笑 可爱 抓狂 给力 威武 花心 蜡烛 话筒 围观 思考 鄙视 害羞 疑问 悲伤 伤心 失望 可怜 黑线 奥特曼
    """,
}
