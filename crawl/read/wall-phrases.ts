// What walls say, in the web's most used languages. The patterns are matched against short text in lower case.

function anyOf(...patterns: string[]): RegExp {
  return new RegExp(patterns.join('|'), 'u');
}

/** A page says this to a visitor whom it is testing. */
export const CHALLENGE = anyOf(
  String.raw`(?:mak(?:e|ing) sure|verify|check)(?: that)? your (?:browser|connection|request) is (?:legitimate|genuine|secure|real)`,
  String.raw`(?:mak(?:e|ing) sure|verif\w+|check\w*)(?: that)? (?:this is|you(?:'re| are) using) a real browser|^performing security verification|you are in (?:the|a) queue|(?:enter|type) the characters you see (?:below|in)`,
  String.raw`(?:check|verify|confirm|prove|mak(?:e|ing) sure|ensur)\w*(?: that| if| whether)? you(?:'re| are) (?:not an? (?:ro)?bot|(?:an? )?(?:real )?(?:human|person|visitor))`,
  String.raw`(?:checking|verifying|testing|validating|we(?:'ll| will| need to| must)? (?:check|verify)) (?:your (?:browser|connection|request|device)|if the site connection|the security of your)`,
  String.raw`are you (?:an? )?(?:robot|bot|human)\?|i(?:'m| am) not a robot|(?:human|bot|browser) verification|pardon our interruption`,
  String.raw`(?:complete|solve) (?:the|this) (?:captcha|security check|challenge) (?:below|to)|enable javascript and cookies to continue`,
  String.raw`unusual (?:traffic|activity) from your|press (?:&|and) hold to confirm|your (?:request|browser) is (?:being )?(?:verified|checked)|your browser will redirect to your requested|you are now in line`,
  String.raw`(?:dass|ob) (?:sie|du) (?:kein (?:ro)?bot|ein mensch)|(?:ihr|dein) browser wird (?:über|ge)prüft|überprüfung ihres browsers|sind sie ein (?:mensch|roboter)`,
  String.raw`vous n'êtes pas un (?:ro)?bot|que vous êtes (?:bien )?(?:un )?humain|vérification de votre navigateur|êtes-vous un (?:robot|humain)`,
  String.raw`no (?:eres|es) un (?:ro)?bot|que (?:usted )?(?:eres|es) (?:(?:un )?(?:ser )?humano|una persona)|(?:comprobando|verificando) (?:o )?(?:tu|su|seu) navegador`,
  String.raw`não é um (?:robô|bot)|você é (?:um )?humano|non (?:sei|sia) un (?:ro)?bot|(?:sei|di essere) un essere umano`,
  String.raw`(?:u|je) geen (?:ro)?bot bent|(?:u|je) een mens bent|nie jesteś (?:ro)?botem|jesteś człowiekiem|nejste (?:ro)?bot|inte är en (?:ro)?bot`,
  String.raw`robot olmadığınız|insan olduğunuzu|вы не (?:ро)?бот|что вы человек|проверка (?:вашего )?браузера|ви не (?:ро)?бот`,
  String.raw`ロボットではない|ロボットではありません|人間であることを確認|ブラウザを確認|不是机器人|不是機器人|是否是真人|人机验证|正在检查您的浏览器|完成安全验证`,
  String.raw`로봇이 아[님닙닌]|사람인지 확인|لست روبوت|أنك إنسان|ربات نیستید|bukan robot|không phải là (?:người máy|robot)`,
);

/** These are whole titles of challenges. Other pages could have them too, so they need further evidence. */
export const CHALLENGE_TITLE =
  /^(?:just a moment|one moment,? please|one more step|attention required|security (?:check(?:point)?|verification)|(?:anti-?)?(?:robot|bot|browser|ddos) (?:check|protection)|verification required|captcha|client challenge|einen moment|un instant|un momento|один момент|请稍候|しばらくお待ちください)$/u;

/** A page says this when its site is down now, as opposed to a page about maintenance or an announcement of it. */
export const MAINTENANCE = anyOf(
  String.raw`(?<!(?:be|was|were|been|go|goes|went) )(?:down|offline|unavailable) (?:for|due to) (?:\w+ ){0,2}(?:maintenance|an upgrade)`,
  String.raw`(?<=^|¶ |ly |(?:site|shop|store|forum) is |we are |we're )closed for (?:\w+ ){0,2}maintenance`,
  String.raw`(?:is|are|'re|currently) (?:\w+ )?(?:under|undergoing|performing|doing|carrying out|in) (?:\w+ ){0,2}maintenance`,
  String.raw`^(?:(?:web)?site )?under maintenance|maintenance (?:is )?(?:in progress|underway|mode is (?:on|active))|we(?:'ll| will) be (?:right back|back (?:soon|shortly))`,
  String.raw`(?:site|service|server) (?:is )?(?:temporarily|currently) (?:unavailable|offline|down)|(?:our|this) (?:web)?site is (?:currently )?being (?:updated|upgraded)\. (?:please )?(?:come|check|try)|^service unavailable|^error establishing a database connection|^database (?:connection )?error$`,
  String.raw`wegen (?:\S+ )?wartung|(?:derzeit|gerade|zurzeit|momentan|aktuell) (?:gewartet|wartungsarbeiten|im wartungsmodus)|(?:seite|website|dienst) ist vorübergehend nicht`,
  String.raw`(?:site|est|sommes|actuellement) en (?:cours de )?maintenance|maintenance en cours|(?:fermé|indisponible) pour (?:cause de )?maintenance`,
  String.raw`(?:sitio|web|página|está|estamos|encuentra) en mantenimiento|(?:cerrado|servicio) por mantenimiento|(?:site|página|está|estamos) em manutenção|(?:sito|è|siamo) in manutenzione`,
  String.raw`wegens onderhoud|(?:site|is|momenteel) in onderhoud|przerwa techniczna|trwają prace (?:techniczne|konserwacyjne|serwisowe)|probíhá údržba|stängd för underhåll|tilapäisesti poissa käytöstä|bakımda|bakım çalışması yap`,
  String.raw`(?:ведутся|проводятся|идут) (?:\S+ )?технические работы|на (?:техническом обслуживании|техобслуживании)|сайт временно недоступен|тривають технічні роботи`,
  String.raw`メンテナンス中|[维維][护護]中|正在(?:进行|進行)?(?:系统|系統)?[维維][护護]|점검 ?중|(?:تحت|قيد) الصيانة|مغلق للصيانة|sedang dalam (?:pemeliharaan|perbaikan)|đang (?:được )?bảo trì`,
);

/** A notice that has none of the phrases above still names maintenance and apologises or tells the visitor to come back. */
export const MAINTENANCE_TOPIC =
  /maintenance|temporarily unavailable|wartung|mantenimiento|manutenção|manutenzione|onderhoud|konserwac|údržb|underhåll|vedligehold|vedlikehold|huolto|karbantartás|bakım|технически[ех] работ|обслуживани|メンテナンス|[维維][护護]|점검|صيانة/u;
/** These are whole headlines of notices. A chapter of a manual may have one too, so they need further evidence. */
export const MAINTENANCE_TITLE =
  /^(?:(?:scheduled|planned|routine|site|website|system|server|emergency) )?(?:maintenance|downtime|upgrade)(?: mode| break| notice)?$|^(?:temporarily (?:offline|closed|unavailable)|(?:we(?:'ll| will) )?(?:be )?(?:right )?back (?:soon|shortly)|be right back|(?:site|store|shop) offline|wartung(?:sarbeiten|smodus)?|mantenimiento|manutenção|manutenzione|onderhoud|prace serwisowe|údržba|underhåll|технические работы)$/u;
/** A notice tells of what its site is doing now. */
export const AT_WORK = anyOf(
  String.raw`\bwe(?:'re| are) (?:\w+ )?(?:updating|upgrading|working|making|improving|moving|migrating|doing|performing)|\b(?:site|website|shop|store|service|system)s? (?:is|are) (?:\w+ )?(?:being|down|offline|unavailable|closed)|(?:^|[.!¶] )back (?:at|by|in) |(?:come|check) back|try again|(?:momentanément|temporairement) indisponible|(?:will|should|expect to) (?:be back|return|be (?:available|online) again)`,
  String.raw`(?:seite|website|shop|wir)\b[^.]{0,40}(?:im moment|gerade|derzeit|zurzeit|momentan)|wir (?:aktualisieren|überarbeiten|arbeiten an)|nous (?:mettons à jour|effectuons|travaillons)|estamos (?:\S+ando|\S+endo)|stiamo \S+ndo|we (?:zijn bezig|werken aan)|pracujemy nad|мы (?:обновляем|работаем)`,
);
export const COME_BACK = anyOf(
  String.raw`your patience|the inconvenience|will reopen|ihr verständnis|ihre geduld|votre patience|la gêne|las molestias|o transtorno|il disagio|het ongemak|за неудобства`,
  String.raw`(?:back|again) (?:online )?(?:soon|shortly|later|in a (?:few|minute|moment))|später (?:noch|erneut|wieder)|(?:bald|gleich|in kürze) (?:wieder|zurück)`,
  String.raw`(?:revenez|réessayer?|réessayez) plus tard|(?:de retour|revenons) (?:très )?bientôt|más tarde|volve\w+ pronto|mais tarde|volta\w+ em breve|più tardi|torn\w+ presto`,
  String.raw`later opnieuw|(?:snel|zo) (?:weer )?terug|później|později|(?:igen|igjen) sen[ae]re|myöhemmin|később|daha sonra|(?:зайдите|попробуйте) позже|скоро верн|しばらく|稍[后後]|잠시 후|لاحق`,
);

export const DENIAL = anyOf(
  String.raw`access (?:to this \w+ )?(?:is |has been |was )?(?:denied|blocked|restricted)(?! (?:error|message|means|is ))|you(?: have|'ve) been (?:blocked|rate.limited)|(?:request|ip(?: address)?) (?:was |has been |is )?(?:blocked|rejected)`,
  String.raw`requested url was rejected|you (?:don't|do not) have permission to (?:access|view)|^(?:403 )?forbidden$|too many requests|sending requests too (?:quickly|fast)|automated (?:access|requests|traffic) (?:to this \w+ )?(?:is|are) not (?:allowed|permitted)|not available in your (?:country|region)`,
  String.raw`zugriff verweigert|zugang (?:verweigert|gesperrt)|accès (?:refusé|interdit|bloqué)|acceso denegado|acesso negado|accesso negato|toegang geweigerd`,
  String.raw`odmowa dostępu|přístup odepřen|åtkomst nekad|erişim (?:engellendi|reddedildi)|доступ (?:запрещ[её]н|ограничен|заборонено)`,
  String.raw`アクセスが拒否|访问被拒绝|拒绝访问|拒絕存取|접근이 (?:거부|차단)|تم رفض الوصول`,
);

/** A block page gives the visitor something to quote to the site's owner. */
export const INCIDENT = /(?:ray|incident|support|request|event|reference) (?:id|#|number)|your ip/u;

/** A title or a heading that starts like this may belong to a login form. */
export const LOGIN = anyOf(
  String.raw`^(?:please |member |user |customer )?(?:log|sign)[ -]?(?:in|on)\b|^(?:anmeld|einloggen|connexion|se connecter|connectez-vous|identifiez-vous|inicia\w* ses|entrar|acced|accesso|inloggen|aanmelden)`,
  String.raw`^(?:zaloguj|logowanie|přihl|logga in|log ind|logg inn|kirjaudu|giriş|вход|войти|авторизаци|вхід|увійти|masuk|đăng nhập|تسجيل الدخول|ورود)|ログイン|登[录錄入]|로그인`,
);

export const LOGIN_DEMAND = anyOf(
  String.raw`(?:log|sign) ?in to (?:continue|view|see|read|access)|(?:must|need to|have to) (?:be (?:logged|signed) in|(?:log|sign) in)|(?:log[ -]?in|sign[ -]?in|authentication) (?:is )?required|session has expired|(?:members|subscribers) only(?! [a-z])`,
  String.raw`melden sie sich an, um|müssen (?:angemeldet|eingeloggt) sein|anmeldung erforderlich|connectez-vous pour|devez (?:être connecté|vous connecter)`,
  String.raw`inici[ae] sesión para|debes? iniciar sesión|faça login para|accedi per|log in om|zaloguj się, aby|войдите, чтобы|ログインが必要|请先登录|로그인이 필요`,
);

/** The headlines of pages that ask for consent before they show anything. */
export const CONSENT = anyOf(
  String.raw`^before you continue|we (?:value|respect|care about) your privacy|your privacy (?:choices|matters)|(?:cookie )?consent required|^(?:cookie|privacy) consent`,
  String.raw`^bevor (?:sie|du) .{0,30}(?:weiter|fortf)|ihre (?:zustimmung|einwilligung)|^avant (?:de continuer|d'accéder)|^antes de (?:continuar|ir a)|^prima di continuare|^voordat je (?:verder|door)`,
  String.raw`^zanim przejdziesz|^прежде чем (?:перейти|продолжить)`,
);
export const CONSENT_DEMAND =
  /(?:must|need to|have to) (?:accept|agree|consent)|(?:accept|agree to) (?:\w+ ){0,3}cookies to continue/u;
export const CONSENT_TOPIC =
  /cookie|consent|einwillig|zustimm|toestemming|tracking|personal data|куки|çerez|クッキー|쿠키/u;
export const ACCEPT =
  /accept|agree|allow all|akzeptier|zustimm|einverstanden|acept|aceit|accett|akkoord|akcept|zgadzam|souhlas|godkänn|kabul|принять|соглас|同意|接受|동의/u;

/** A sentence that has one of these before a phrase tells of walls in general. */
export const REPORTING = /\b(?:when|if|how|why|says?|shows?|means?|asks?|used to|wenn|warum|quand|lorsque|cuando)\b/u;
/** A long sentence of a wall names its site or its visitor. */
export const SPEAKER =
  /\s(?:we|our|this|please|sorry|you|your|wir|unsere?|diese|bitte|sie|nous|notre|ce|veuillez|nuestr[oa]|noss[oa]|nostro|este|questo|favor|onze|deze|мы|наш|сайте?)[\s,']/u;

export const NOT_FOUND = /\b4(?:04|10)\b|not (?:be )?found|no longer|removed|nicht gefunden|introuvable|no encontrad/u;
