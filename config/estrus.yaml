# The signs of heat in cows, after "Construction and Completion of the Knowledge Graph for Cow
# Estrus with the Association Rule Mining". A farm's own additions have this form too.
format: 1

# `support` is the share of the paper's 286 articles that name the sign: from its Table 2, or a
# Table 4 rule's support over its confidence. Signs that a person can see are listed most telling
# first, which is the order in which they are suggested.
signs:
  # Measured by sensors
  activity:
    label: more activity
    relation: motor_behaviour
    observed_by: sensor
    support: 0.2063
    synonyms: [increased activity, high activity, increased walking, increased steps,
      increased locomotion, increased exercise, increased movement, hyperactivity, activity peak]
  temperature:
    label: higher body temperature
    relation: temperature
    observed_by: sensor
    support: 0.0909
    synonyms: [increased vaginal temperature, increased rumen temperature,
      increased ruminal temperature, increased rectal temperature, temperature fluctuation]
  lying:
    label: less lying
    relation: motor_behaviour
    observed_by: sensor
    synonyms: [reduced lying time, reduced resting, increased standing time]
  feeding:
    label: less feeding
    relation: other_behaviour
    observed_by: sensor
    support: 0.056
    synonyms: [decreased feed intake, decreased dry matter intake, reduced eating,
      reduced appetite, loss of appetite, off feed]
  rumination:
    label: less rumination
    relation: other_behaviour
    observed_by: sensor
    synonyms: [reduced rumination time, reduced ruminating, reduced cud chewing]
  milk:
    label: less milk
    relation: other_behaviour
    observed_by: sensor
    synonyms: [reduced milk production, reduced milk yield]

  # Seen in the barn
  standing:
    label: standing to be mounted
    relation: motor_behaviour
    observed_by: eye
    support: 0.0595
    synonyms: [standing heat, standing estrus, standing reflex, stood to be mounted,
      standing still while being climbed, standing when mounted, accepting mounts, being mounted]
  mounting:
    label: mounting other cows
    relation: motor_behaviour
    observed_by: eye
    support: 0.3077
    synonyms: [mounting, mounting behaviour, climbing, straddling, riding other cows, bulling]
  mucus:
    label: clear mucus
    relation: external_signs
    observed_by: eye
    support: 0.0769
    synonyms: [mucus, vaginal mucus, mucus discharge, vaginal discharge, vulvar discharge,
      bulling string]
  swelling:
    label: swollen vulva
    relation: external_signs
    observed_by: eye
    support: 0.1713
    synonyms: [vulvar swelling, vulvar edema]
  redness:
    label: red vulva
    relation: external_signs
    observed_by: eye
    support: 0.1294
    synonyms: [vulvar redness, vulvar flushing, reddened vulva, vulvar hyperemia]
  rubbed_tailhead:
    label: rubbed tail head
    relation: external_signs
    observed_by: eye
    synonyms: [rubbed tailhead, rub marks, mount marks, rubbed tail paint]
  chin_resting:
    label: chin resting
    relation: other_behaviour
    observed_by: eye
    synonyms: [chin pressing, chin rubbing]
  restlessness:
    label: restlessness
    relation: motor_behaviour
    observed_by: eye
    support: 0.1713
    synonyms: [restless, excitement, agitation, anxiety, nervousness, looking left and right]
  bellowing:
    label: bellowing
    relation: vocal_performance
    observed_by: eye
    support: 0.0909
    synonyms: [howling, growling, mooing, bawling, chirping, tweeting, vocalization]
  sniffing:
    label: sniffing other cows
    relation: other_behaviour
    observed_by: eye
    support: 0.056
    synonyms: [sniffing, sniffing the vulva, anogenital sniffing]
  licking:
    label: licking other cows
    relation: other_behaviour
    observed_by: eye
    support: 0.049
    synonyms: [licking, anogenital licking, licking anal genitals]
  raised_tail:
    label: raised tail
    relation: external_signs
    observed_by: eye
    synonyms: [tail lift, tail root lift, tail often raised]
  urination:
    label: frequent urination
    relation: other_behaviour
    observed_by: eye
    support: 0.0665
    synonyms: [frequent micturition, increased urination]
  lip_curling:
    label: lip curling
    relation: other_behaviour
    observed_by: eye
    synonyms: [flehmen]
  snorting:
    label: snorting
    relation: vocal_performance
    observed_by: eye
  grunting:
    label: grunting
    relation: vocal_performance
    observed_by: eye
  sidling:
    label: sidling up to other cows
    relation: other_behaviour
    observed_by: eye
    synonyms: [sidling, following other cows]
  defecation:
    label: frequent dunging
    relation: other_behaviour
    observed_by: eye
    synonyms: [defecation]
  ruffled_coat:
    label: ruffled coat
    relation: external_signs
    observed_by: eye
    synonyms: [ruffled hair, roughened hair, coat change, dirty flanks]

  # Found by examination or in a laboratory
  follicle:
    label: growing follicle
    relation: internal_signs
    observed_by: vet
    support: 0.1573
    synonyms: [follicular folds, follicle development, folliculogenesis, follicle growth,
      follicle initiation, follicles begin to develop, dominant follicle, preovulatory follicle]
  ovarian_fluctuation:
    label: ovary that yields to the touch
    relation: internal_signs
    observed_by: vet
    support: 0.0315
    synonyms: [ovarian fluctuation]
  corpus_luteum:
    label: corpus luteum formation
    relation: internal_signs
    observed_by: vet
    synonyms: [corpus luteum, corpora lutea, luteinization]
  uterine_tone:
    label: firm uterus
    relation: internal_signs
    observed_by: vet
    synonyms: [uterine tone, uterine contraction, uterine morphology, uterine edema]
  congestion:
    label: congested vaginal lining
    relation: internal_signs
    observed_by: vet
    synonyms: [mucous membrane congestion, mucosal congestion, vaginal congestion]
  open_cervix:
    label: open cervix
    relation: internal_signs
    observed_by: vet
    synonyms: [cervical dilation, cervical relaxation]
  lh_surge:
    label: LH surge
    relation: hormones
    observed_by: vet
    support: 0.0874
    synonyms: [LH peak, luteinizing hormone surge, luteinizing hormone peak]
  estradiol:
    label: high estradiol
    relation: hormones
    observed_by: vet
    synonyms: [increased estrogen, estradiol peak]
  progesterone:
    label: low progesterone
    relation: hormones
    observed_by: vet
    synonyms: [low milk progesterone]
  pheromones:
    label: heat pheromones
    relation: other_compounds
    observed_by: vet
    synonyms: [pheromones, volatile compounds]

# The paper's 17 mined edges. Lifts are as it prints them; support and confidence are from Table 4,
# for the rules that it lists.
concomitants:
  - {if: [activity], then: mounting, lift: 1.1595, source: paper table 5}
  - {if: [feeding], then: restlessness, support: 0.042, confidence: 0.75, lift: 1.0394, source: paper table 5}
  - {if: [urination], then: restlessness, support: 0.049, confidence: 0.7368, lift: 1.0133, source: paper table 5}
  - {if: [redness], then: swelling, support: 0.1189, confidence: 0.9189, lift: 1.2352, source: paper table 5}
  - {if: [swelling], then: redness, support: 0.1189, confidence: 0.7234, lift: 1.2351, source: paper table 5}
  - {if: [mounting, redness], then: swelling, support: 0.0734, confidence: 0.9545, lift: 1.1036, source: paper table 5}
  - {if: [mounting, swelling], then: redness, support: 0.0734, confidence: 0.86, lift: 1.1039, source: paper table 5}
  - {if: [mucus, redness], then: swelling, support: 0.0455, confidence: 0.9286, lift: 1.0378, source: paper table 5}
  - {if: [mucus, swelling], then: redness, support: 0.0455, confidence: 0.8667, lift: 1.0512, source: paper table 5}
  - {if: [redness, restlessness], then: swelling, support: 0.0559, confidence: 1.0, lift: 1.069, source: paper table 5}
  - {if: [ovarian_fluctuation], then: swelling, lift: 1.141, source: paper table 6}
  - {if: [mucus], then: swelling, lift: 1.068, source: paper table 6}
  - {if: [mucus], then: redness, lift: 1.302, source: paper table 6}
  - {if: [corpus_luteum], then: follicle, lift: 1.009, source: paper table 6}
  - {if: [lying], then: activity, lift: 1.02, source: paper table 6}
  - {if: [lying], then: feeding, lift: 1.133, source: paper table 6}
  - {if: [feeding], then: milk, lift: 1.21, source: paper table 6}
