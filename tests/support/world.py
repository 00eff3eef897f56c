"""Invented notes in several languages and scripts."""

NOTES = {
    "zh-bridge": "青石桥建于一九三一年。青石桥的设计师是林婉清。桥面可以通行马车。",
    "zh-bakery": "梧桐面包店出售黑麦面包。店里养了一只猫。",
    "zh-backup": "数据库每天凌晨三点自动备份。出现ERR_DISK_7时请联系值班人员。",
    "ja-tower": "ミナト灯台の高さは四十二メートルです。灯台は毎晩点灯します。",
    "ja-server": "バックアップサーバーは大阪にあります。",
    "ko": "도서관은 월요일에 문을 닫습니다.",
    "th": "ห้องสมุดปิดทุกวันจันทร์",
    "ar": "المَكْتَبَة مغلقة يوم الاثنين.",
    "ru": "Маяк на острове построил инженер Олег Ветров в 1902 году.",
    "fr": "Le phare de Kervélan a été construit par Éloïse Lefèvre. "
    "Il est peint en rouge et blanc.",
    "de": "Die Fähre nach Großholm fährt um sieben Uhr von der Mole ab.",
    "plain": "The cafe in Malmo sells smorgas and hors d'oeuvres.",
    "sa-fire": "अ॒ग्निमि॑न्धे प्रा॒तर्गृ॒हे कवि॑रासी॒न्नो वने॑ ॥",
    "sa-priest": "होता जातवेदसाग्निना सह अग्निः तिष्ठति ॥",
    "sa-near": "अग्रे निधिः लग्नः ॥",
    "hi-time": "यह काल बहुत कठिन था।",
    "hi-family": "उसका कुल गाँव में रहता है। गाँव का कुआँ मीरा ने बनवाया था।",
}
DOCUMENTS = [{"id": key, "text": text} for key, text in NOTES.items()]
