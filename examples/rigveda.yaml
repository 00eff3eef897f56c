# A profile for the Rigveda with one verse a document, in Devanagari and Griffith's translation.
# Each document's metadata holds its mandala, hymn and verse.
#
#   ponder profile set examples/rigveda.yaml --collection rigveda

names: [Rigveda, Rig Veda, Ṛgveda, RV]
description: >-
  The Rigveda, a collection of Vedic Sanskrit hymns. Each verse is followed by Ralph Griffith's
  translation of 1896, whose English is archaic and calls the gods by their Sanskrit names.
structure: Ten mandalas (books) hold 1,028 hymns (suktas), each of a few verses.
referenceFormat: "{mandala}.{hymn}.{verse}"

# The first term is Griffith's word. Sanskrit inflects, so the others are its common forms.
glossary:
  - phrases: [fire god, god of fire, fire deity]
    terms: [Agni, अग्नि, अग्निः, अग्निम्, अग्निं, अग्ने]
  - phrases: [thunder god, god of thunder, war god, god of war, king of the gods]
    terms: [Indra, इन्द्र, इन्द्रः, इन्द्रम्, इन्द्रं]
  - phrases: [storm gods]
    terms: [Maruts, मरुतः, मरुतो]
  - phrases: [sun god, god of the sun]
    terms: [Surya, सूर्य, सूर्यः, सूर्यम्, सूर्यस्य]
  - phrases: [dawn goddess, goddess of dawn, goddess of the dawn, Ushas]
    terms: [Dawn, उषा, उषाः, उषसः]
  - phrases: [wind god, god of wind, god of the wind]
    terms: [Vayu, वायु, वायुः, वायो]
  - phrases: [rain god, god of rain]
    terms: [Parjanya, पर्जन्य, पर्जन्यः]
  - phrases: [god of death, lord of the dead]
    terms: [Yama, यम, यमः, यमस्य]
  - phrases: [twin gods, divine twins, Ashvins]
    terms: [Asvins, अश्विना, अश्विनौ]
  - phrases: [river goddess, Saraswati]
    terms: [Sarasvati, सरस्वती, सरस्वति]
  - phrases: [sacred drink, ritual drink]
    terms: [Soma, सोम, सोमः, सोमम्, सोमं]
  - phrases: [cosmic order, cosmic law, rta, rita]
    terms: [eternal Law, ऋत, ऋतम्, ऋतं, ऋतस्य, ऋतेन]
  - phrases: [drought demon, drought dragon, Vritra]
    terms: [Vrtra, वृत्र, वृत्रम्, वृत्रं]

parts:
  - names: [Nasadiya Sukta, Nasadiya, creation hymn, hymn of creation, नासदीय सूक्त]
    reference: "10.129"
  - names: [Purusha Sukta, Purusa Sukta, hymn of the cosmic man, पुरुष सूक्त]
    reference: "10.90"
  - names: [Hiranyagarbha Sukta, hymn of the golden embryo]
    reference: "10.121"
  - names: [Devi Sukta, Vak Sukta, hymn to speech]
    reference: "10.125"
  - names: [gambler's lament, gambler's hymn, Aksha Sukta]
    reference: "10.34"
  - names: [Nadistuti Sukta, hymn to the rivers]
    reference: "10.75"
  - names: [frog hymn, Manduka Sukta]
    reference: "7.103"
  - names: [Gayatri Mantra, Savitri Mantra, गायत्री मन्त्र]
    reference: "3.62.10"
  - names: [Mahamrityunjaya Mantra, Tryambakam Mantra]
    reference: "7.59.12"
