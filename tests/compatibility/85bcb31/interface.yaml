# The names that release 85bcb31 made public, separated by spaces.
options:
  demo: --help --json --once
  replay: --column --config --date-order --decimal --format --help --json --speed
    -c
  init: --config --data-dir --device --farm --help --json --timezone -c
  check: --config --help --json --listen -c
  backup: --config --help --json -c
  restore: --config --help --json -c
  rights: --config --help -c
  run: --config --help -c
  sync: --config --help -c
  query: --config --help --json -c
  watch: --config --help --json --once -c
  panel password: --choose --config --help -c
  herd list: --config --help --json -c
  herd show: --config --help --json -c
  herd record: --config --help --json --replaces --time -c
  herd withdraw: --config --help --json -c
  herd wean: --config --help --json --stalls --time -c
  herd import: --column --config --date-order --decimal --help --json --yes -c -y
  export alerts: --config --from --help --json --output --to -c -o
  export events: --config --from --help --json --output --to -c -o
  export pairs: --config --from --help --json --output --to -c -o
  export icar: --animal-scheme --config --deleted --from --help --imported --json
    --location --output --to -c -o
  schemas: --help --json --output -o
  calibrate board: --board --help --json --square-mm
  calibrate photos: --camera --config --count --every-s --help -c
  calibrate lens: --board --camera --config --help --json --picture --square-mm -c
  calibrate stall: --board --camera --config --help --json --picture --square-mm -c
  calibrate curves: --camera --config --help --json --picture -c
  measure: --annotate --every --help --json --model
  label: --browser --help --model --no-browser --port --sam
  train: --class --help --json --negatives --out --rendered --seed --sow-pattern --start
    --steps
  evaluate: --class --help --json --model --rendered --sow-pattern
  model install: --check --class --config --help --json --sow-pattern -c
  model quicken: --class --help --json --sow-pattern
  model show: --config --help --json -c
  heats: --charts --column --config --date-order --decimal --format --help --json
    --known --timezone --within -c
  knowledge show: --config --help --json -c
  knowledge search: --config --help --json -c
  knowledge check: --config --help --json -c
  knowledge draw: --config --help -c
  knowledge extend: --config --help --label --observed-by --relation --synonym -c
  knowledge link: --confidence --config --help --lift --source --support --then -c
  knowledge import: --column --config --help --json --min-confidence --min-support
    -c
  knowledge mine: --config --help --json --min-confidence --min-support -c
  rules: --add-to --algorithm --format --help --json --max-length --min-confidence
    --min-support --then --top
  contacts: --column --config --date-order --decimal --format --help --json --layout
    --output --timezone -c -o
  network: --clique-size --column --config --date-order --days --decimal --draws --edge-above
    --export --girvan-newman --help --json --layout --report --seed --tags --timezone
    --zone -c
  companions: --column --config --date-order --days --decimal --help --json --layout
    --tags --timezone -c
  trace: --column --config --date-order --days --decimal --help --json --layout --tags
    --timezone -c
  causes: --adopt --column --config --date-order --decimal --help --implausible --json
    --list --plausible --report --timezone -c
  mating fit: --column --config --date-order --decimal --help --json --model --proofs
    --report --test-from -c
  mating advise: --column --config --date-order --decimal --help --index --json --model
    --proofs --sire --top -c
schemas:
  position: position position.tag position.time position.x position.y
  activity: activity activity.activity activity.alley_s activity.animal activity.cubicle_s
    activity.distance_m activity.feeding_s activity.lying_s activity.milk_kg activity.rumination_s
    activity.steps activity.tag activity.temperature_c activity.time activity.trough_s
  climate: climate climate.pen climate.time
  range: range range.distance_m range.stall range.time
  command: Acknowledge Acknowledge.alert Acknowledge.id Acknowledge.type Acknowledge.type=acknowledge
    AdoptRules AdoptRules.id AdoptRules.rules AdoptRules.type AdoptRules.type=adopt_rules
    Answer Answer.alert Answer.animal Answer.answer Answer.answer=done Answer.answer=false
    Answer.answer=not_pregnant Answer.answer=not_yet Answer.answer=pregnant Answer.answer=seen
    Answer.answer=served Answer.answer=standing Answer.answer=unused Answer.id Answer.time
    Answer.type Answer.type=answer Assessment Assessment.animal Assessment.batch Assessment.dam
    Assessment.kind Assessment.kind=assessment Assessment.necrosis Assessment.pen
    Assessment.sex Assessment.sire Assessment.time Assessment.weight_kg BoarCheck
    BoarCheck.animal BoarCheck.kind BoarCheck.kind=boar_check BoarCheck.standing BoarCheck.time
    BreedAgain BreedAgain.animal BreedAgain.kind BreedAgain.kind=breed_again BreedAgain.time
    Calving Calving.animal Calving.kind Calving.kind=calving Calving.time Condition
    Condition.before Condition.equals Condition.factor Condition.high Condition.low
    Condition.statistic Condition.statistic=change Condition.statistic=max Condition.statistic=mean
    Condition.statistic=min Condition.statistic=pig Condition.statistic=total Details
    Details.animal Details.kind Details.kind=details Details.name Details.parity Details.species
    Details.species=cow Details.species=sow Details.time DoNotBreed DoNotBreed.animal
    DoNotBreed.kind DoNotBreed.kind=do_not_breed DoNotBreed.time FalseAlert FalseAlert.animal
    FalseAlert.kind FalseAlert.kind=false_alert FalseAlert.time Farrowing Farrowing.animal
    Farrowing.kind Farrowing.kind=farrowing Farrowing.time HerdRecord HerdRecord.entered
    HerdRecord.event HerdRecord.imported HerdRecord.version ImportHerd ImportHerd.events
    ImportHerd.id ImportHerd.type ImportHerd.type=import_herd ImportHerd.undated Insemination
    Insemination.animal Insemination.kind Insemination.kind=insemination Insemination.sire
    Insemination.time Left Left.animal Left.kind Left.kind=left Left.time MarkRule
    MarkRule.id MarkRule.plausible MarkRule.rule MarkRule.type MarkRule.type=mark_rule
    Measures Measures.confidence Measures.lift Measures.pen_batches Measures.pen_batches_met
    Measures.support PenMove PenMove.animal PenMove.group PenMove.kind PenMove.kind=pen_move
    PenMove.time PenRule PenRule.confirmed PenRule.id PenRule.if PenRule.interval
    PenRule.interval=daily PenRule.interval=hourly PenRule.interval=weekly PenRule.merged
    PenRule.p_value PenRule.plausible PenRule.test PenRule.text PenRule.train PlanMatings
    PlanMatings.cows PlanMatings.id PlanMatings.type PlanMatings.type=plan_matings
    PregnancyCheck PregnancyCheck.animal PregnancyCheck.kind PregnancyCheck.kind=pregnancy_check
    PregnancyCheck.pregnant PregnancyCheck.time RecordEvents RecordEvents.events RecordEvents.id
    RecordEvents.type RecordEvents.type=record RecordEvents.withdraw SeenHeat SeenHeat.animal
    SeenHeat.kind SeenHeat.kind=seen_heat SeenHeat.time SeenSign SeenSign.animal SeenSign.kind
    SeenSign.kind=seen_sign SeenSign.sign SeenSign.time ShareRecords ShareRecords.id
    ShareRecords.records ShareRecords.type ShareRecords.type=share_records SireChoice
    SireChoice.expected_kg SireChoice.high_kg SireChoice.inbreeding SireChoice.index
    SireChoice.low_kg SireChoice.rule SireChoice.sire SireChoices SireChoices.basis
    SireChoices.cow SireChoices.records_until SireChoices.sires Stall Stall.animal
    Stall.kind Stall.kind=stall Stall.stall Stall.time Tag Tag.animal Tag.kind Tag.kind=tag
    Tag.tag Tag.time TagRemoved TagRemoved.animal TagRemoved.kind TagRemoved.kind=tag_removed
    TagRemoved.tag TagRemoved.time WeanBatch WeanBatch.animals WeanBatch.id WeanBatch.stalls
    WeanBatch.time WeanBatch.type WeanBatch.type=wean Weaning Weaning.animal Weaning.kind
    Weaning.kind=weaning Weaning.time
  response: Response Response.error Response.id Response.ok
  status: Counts Counts.dropped Counts.newest Counts.received Status Status.brokers
    Status.cameras Status.device Status.epoch Status.farm Status.health Status.inputs
    Status.open_alerts Status.position_time Status.readings Status.settled Status.state
    Status.state=lost Status.state=online Status.state=stopped Status.time Status.trouble
    Status.unsynced Status.version Vitals Vitals.clock Vitals.disk_free_mb Vitals.temperature_c
  alert: Alert Alert.animal Alert.answer Alert.details Alert.detected Alert.due Alert.ended
    Alert.id Alert.kind Alert.onset Alert.signs Alert.state Alert.state=acknowledged
    Alert.state=answered Alert.state=closed Alert.state=open Alert.subject Alert.text
    Alert.updated Alert.urgency Alert.urgency=high Alert.urgency=low Alert.urgency=medium
    Alert.version
  open: OpenAlerts OpenAlerts.count OpenAlerts.first OpenAlerts.kinds OpenAlerts.urgency
    OpenAlerts.urgency=high OpenAlerts.urgency=low OpenAlerts.urgency=medium OpenAlerts.urgency=none
  proximity: Pair Pair.a Pair.b Pair.seconds Pair.zones Summary Summary.complete Summary.date
    Summary.pairs Summary.part Summary.parts Summary.static_tags Summary.version
  records: Alert Alert.animal Alert.answer Alert.details Alert.detected Alert.due
    Alert.ended Alert.id Alert.kind Alert.onset Alert.signs Alert.state Alert.state=acknowledged
    Alert.state=answered Alert.state=closed Alert.state=open Alert.subject Alert.text
    Alert.updated Alert.urgency Alert.urgency=high Alert.urgency=low Alert.urgency=medium
    Alert.version Assessment Assessment.animal Assessment.batch Assessment.dam Assessment.kind
    Assessment.kind=assessment Assessment.necrosis Assessment.pen Assessment.sex Assessment.sire
    Assessment.time Assessment.weight_kg BoarCheck BoarCheck.animal BoarCheck.kind
    BoarCheck.kind=boar_check BoarCheck.standing BoarCheck.time BreedAgain BreedAgain.animal
    BreedAgain.kind BreedAgain.kind=breed_again BreedAgain.time Calving Calving.animal
    Calving.kind Calving.kind=calving Calving.time Condition Condition.before Condition.equals
    Condition.factor Condition.high Condition.low Condition.statistic Condition.statistic=change
    Condition.statistic=max Condition.statistic=mean Condition.statistic=min Condition.statistic=pig
    Condition.statistic=total Cursor Cursor.epoch Cursor.through DayNetwork DayNetwork.animals
    DayNetwork.complete DayNetwork.date DayNetwork.edge_above_s DayNetwork.edges Details
    Details.animal Details.kind Details.kind=details Details.name Details.parity Details.species
    Details.species=cow Details.species=sow Details.time DoNotBreed DoNotBreed.animal
    DoNotBreed.kind DoNotBreed.kind=do_not_breed DoNotBreed.time EdgeRecord EdgeRecord.confidence
    EdgeRecord.given EdgeRecord.lift EdgeRecord.source EdgeRecord.support EdgeRecord.then
    FalseAlert FalseAlert.animal FalseAlert.kind FalseAlert.kind=false_alert FalseAlert.time
    Farrowing Farrowing.animal Farrowing.kind Farrowing.kind=farrowing Farrowing.time
    GraphRecord GraphRecord.edges GraphRecord.signs HerdRecord HerdRecord.entered
    HerdRecord.event HerdRecord.imported HerdRecord.version Insemination Insemination.animal
    Insemination.kind Insemination.kind=insemination Insemination.sire Insemination.time
    Left Left.animal Left.kind Left.kind=left Left.time Measures Measures.confidence
    Measures.lift Measures.pen_batches Measures.pen_batches_met Measures.support PenMove
    PenMove.animal PenMove.group PenMove.kind PenMove.kind=pen_move PenMove.time PenRule
    PenRule.confirmed PenRule.id PenRule.if PenRule.interval PenRule.interval=daily
    PenRule.interval=hourly PenRule.interval=weekly PenRule.merged PenRule.p_value
    PenRule.plausible PenRule.test PenRule.text PenRule.train PregnancyCheck PregnancyCheck.animal
    PregnancyCheck.kind PregnancyCheck.kind=pregnancy_check PregnancyCheck.pregnant
    PregnancyCheck.time SeenHeat SeenHeat.animal SeenHeat.kind SeenHeat.kind=seen_heat
    SeenHeat.time SeenSign SeenSign.animal SeenSign.kind SeenSign.kind=seen_sign SeenSign.sign
    SeenSign.time Shipment Shipment.epoch Shipment.follows Shipment.format Shipment.format=1
    Shipment.records SignRecord SignRecord.change SignRecord.label SignRecord.name
    SignRecord.observed_by SignRecord.relation SignRecord.support SignRecord.synonyms
    Stall Stall.animal Stall.kind Stall.kind=stall Stall.stall Stall.time Tag Tag.animal
    Tag.kind Tag.kind=tag Tag.tag Tag.time TagRemoved TagRemoved.animal TagRemoved.kind
    TagRemoved.kind=tag_removed TagRemoved.tag TagRemoved.time Weaning Weaning.animal
    Weaning.kind Weaning.kind=weaning Weaning.time alert_record alert_record.body
    alert_record.key alert_record.kind alert_record.kind=alert alert_record.number
    alert_record.version herd_event_record herd_event_record.body herd_event_record.key
    herd_event_record.kind herd_event_record.kind=herd_event herd_event_record.number
    herd_event_record.version knowledge_record knowledge_record.body knowledge_record.key
    knowledge_record.kind knowledge_record.kind=knowledge knowledge_record.number
    knowledge_record.version pen_rule_record pen_rule_record.body pen_rule_record.key
    pen_rule_record.kind pen_rule_record.kind=pen_rule pen_rule_record.number pen_rule_record.version
    proximity_record proximity_record.body proximity_record.key proximity_record.kind
    proximity_record.kind=proximity proximity_record.number proximity_record.version
  receipt: Cursor Cursor.epoch Cursor.through
json_keys:
  init --config new.yaml --farm a --device b: config panel_password
  backup copy.zip: backup files
  query "RETURN 1 AS n": rows rows.n
  herd list: animals animals.animal animals.do_not_breed animals.gave_birth animals.group
    animals.left animals.name animals.parity animals.pregnant animals.served animals.species
    animals.stall animals.tags animals.weaned
  herd show 101: animal do_not_breed events events.animal events.id events.kind events.name
    events.parity events.sign events.species events.tag events.time gave_birth group
    left name parity pregnant served species stall tags weaned
  herd record seen_heat 103: events events.animal events.id events.kind events.time
  herd withdraw e92ccd3a287505a9: withdrawn
  herd wean S4: events events.animal events.id events.kind events.time
  herd import tables/herd.csv --yes: animals imported new_animals news news.animal
    news.kind news.species news.time unread
  export alerts: alerts alerts.action alerts.advice alerts.animal alerts.answer alerts.detected
    alerts.due alerts.ended alerts.id alerts.kind alerts.onset alerts.score alerts.signs
    alerts.stall alerts.state alerts.subject alerts.text alerts.urgency
  export events: events events.animal events.batch events.dam events.date events.event
    events.event_id events.group events.imported events.name events.necrosis events.parity
    events.pen events.pregnant events.sex events.sign events.sire events.species events.stall
    events.standing events.tag events.weight_kg
  export pairs: pairs pairs.a pairs.b pairs.complete pairs.date pairs.feed_s pairs.general_s
    pairs.seconds
  export icar: attentions attentions.member attentions.view attentions.view.totalItems
    do-not-breeds do-not-breeds.member do-not-breeds.member.animal do-not-breeds.member.animal.id
    do-not-breeds.member.animal.scheme do-not-breeds.member.doNotBreed do-not-breeds.member.eventDateTime
    do-not-breeds.member.id do-not-breeds.member.location do-not-breeds.member.location.id
    do-not-breeds.member.location.scheme do-not-breeds.member.meta do-not-breeds.member.meta.isDeleted
    do-not-breeds.member.meta.modified do-not-breeds.member.meta.source do-not-breeds.member.meta.sourceId
    do-not-breeds.member.resourceType do-not-breeds.view do-not-breeds.view.totalItems
    heats heats.member heats.member.animal heats.member.animal.id heats.member.animal.scheme
    heats.member.certainty heats.member.eventDateTime heats.member.heatDetectionMethod
    heats.member.id heats.member.location heats.member.location.id heats.member.location.scheme
    heats.member.meta heats.member.meta.isDeleted heats.member.meta.modified heats.member.meta.source
    heats.member.meta.sourceId heats.member.optimumInseminationWindow heats.member.optimumInseminationWindow.endDateTime
    heats.member.optimumInseminationWindow.startDateTime heats.member.remark heats.member.resourceType
    heats.view heats.view.totalItems inseminations inseminations.member inseminations.member.animal
    inseminations.member.animal.id inseminations.member.animal.scheme inseminations.member.eventDateTime
    inseminations.member.id inseminations.member.inseminationType inseminations.member.location
    inseminations.member.location.id inseminations.member.location.scheme inseminations.member.meta
    inseminations.member.meta.isDeleted inseminations.member.meta.modified inseminations.member.meta.source
    inseminations.member.meta.sourceId inseminations.member.resourceType inseminations.member.sireIdentifiers
    inseminations.member.sireIdentifiers.id inseminations.member.sireIdentifiers.scheme
    inseminations.view inseminations.view.totalItems parturitions parturitions.member
    parturitions.member.animal parturitions.member.animal.id parturitions.member.animal.scheme
    parturitions.member.eventDateTime parturitions.member.id parturitions.member.location
    parturitions.member.location.id parturitions.member.location.scheme parturitions.member.meta
    parturitions.member.meta.isDeleted parturitions.member.meta.modified parturitions.member.meta.source
    parturitions.member.meta.sourceId parturitions.member.resourceType parturitions.view
    parturitions.view.totalItems pregnancy-checks pregnancy-checks.member pregnancy-checks.member.animal
    pregnancy-checks.member.animal.id pregnancy-checks.member.animal.scheme pregnancy-checks.member.eventDateTime
    pregnancy-checks.member.id pregnancy-checks.member.location pregnancy-checks.member.location.id
    pregnancy-checks.member.location.scheme pregnancy-checks.member.meta pregnancy-checks.member.meta.isDeleted
    pregnancy-checks.member.meta.modified pregnancy-checks.member.meta.source pregnancy-checks.member.meta.sourceId
    pregnancy-checks.member.resourceType pregnancy-checks.member.result pregnancy-checks.view
    pregnancy-checks.view.totalItems
  calibrate board: file paper
  calibrate curves --camera row: measurements picture px_at_1_m px_at_1_m.resting
    px_at_1_m.resting.length px_at_1_m.resting.perimeter px_at_1_m.resting.width px_at_1_m.swollen
    px_at_1_m.swollen.length px_at_1_m.swollen.perimeter px_at_1_m.swollen.width
  measure labels: frames measurements measurements.frame measurements.keypoints measurements.length_px
    measurements.perimeter_px measurements.source measurements.width_px refused unreadable
  evaluate labels: check check.labelled check.length_error check.measured check.model_id
    check.sows check.subject check.width_error heat iou keypoint_rmse_px length length.mean_px
    length.median_share length.mse_px2 length.rmse_px map50 map50_95 outcomes outcomes.vulva
    outcomes.vulva.measured pictures width width.mean_px width.median_share width.mse_px2
    width.rmse_px
  model show: check check.labelled check.length_error check.measured check.model_id
    check.sows check.subject check.width_error folder id networks networks.pose networks.segment
    provider validated
  heats tables/activity.csv --known tables/known.csv: animals dropped heats heats.abnormal
    heats.action heats.animal heats.best_from heats.best_to heats.detected heats.inseminate_from
    heats.inseminate_to heats.look_for heats.onset heats.reasons heats.rules heats.score
    heats.signs heats.text notes scored scored.alerts scored.f1 scored.found scored.heats
    scored.precision scored.sensitivity
  knowledge show: edges edges.confidence edges.if edges.lift edges.source edges.support
    edges.then rules rules.rule rules.source signs signs.change signs.label signs.name
    signs.observed_by signs.relation signs.support signs.synonyms
  knowledge search mucus: signs signs.change signs.label signs.name signs.observed_by
    signs.relation signs.support signs.synonyms
  knowledge check standing: look_for rules signs
  knowledge import tables/papers.ris: added duplicates edges off_topic read signs
    transactions
  knowledge mine: edges signs transactions
  rules tables/baskets.csv: itemsets rules rules.confidence rules.if rules.lift rules.support
    rules.then transactions
  contacts tables/positions.csv: days days.animals days.date days.pairs days.pairs.a
    days.pairs.b days.pairs.seconds days.pairs.zones days.pairs.zones.general days.places
    days.seen_s days.static_tags fixes impossible
  network --draws 10: any_two_days by_zone by_zone.date by_zone.edges by_zone.modularity
    by_zone.nmi by_zone.zone days days.animals days.animals.animal days.animals.betweenness
    days.animals.community days.animals.degree days.animals.degree_centrality days.animals.eigenvector
    days.animals.strength days.animals.unweighted_community days.clique_communities
    days.cliques days.communities days.complete days.components days.connectivity
    days.date days.density days.diameter days.edges days.fiedler days.girvan_newman_modularity
    days.mean_degree days.mean_path days.modularity days.modularity_by_chance days.modularity_by_chance.configuration
    days.modularity_by_chance.configuration.high days.modularity_by_chance.configuration.low
    days.modularity_by_chance.configuration.mean days.modularity_by_chance.configuration.p_value
    days.modularity_by_chance.same_degrees days.modularity_by_chance.same_degrees.high
    days.modularity_by_chance.same_degrees.low days.modularity_by_chance.same_degrees.mean
    days.modularity_by_chance.same_degrees.p_value days.modularity_by_chance.same_density
    days.modularity_by_chance.same_density.high days.modularity_by_chance.same_density.low
    days.modularity_by_chance.same_density.mean days.modularity_by_chance.same_density.p_value
    days.nodes days.spectral_radius days.spectrum days.transitivity days.transitivity_by_chance
    days.transitivity_by_chance.configuration days.transitivity_by_chance.configuration.high
    days.transitivity_by_chance.configuration.low days.transitivity_by_chance.configuration.mean
    days.transitivity_by_chance.configuration.p_value days.transitivity_by_chance.same_degrees
    days.transitivity_by_chance.same_degrees.high days.transitivity_by_chance.same_degrees.low
    days.transitivity_by_chance.same_degrees.mean days.transitivity_by_chance.same_degrees.p_value
    days.transitivity_by_chance.same_density days.transitivity_by_chance.same_density.high
    days.transitivity_by_chance.same_density.low days.transitivity_by_chance.same_density.mean
    days.transitivity_by_chance.same_density.p_value days.unweighted_communities days.unweighted_modularity
    edge_above_s newcomers next_days seed standings standings.animal standings.betweenness
    standings.days standings.degree standings.eigenvector standings.stays_central
    standings.top_days withdrawn zones
  companions 101: animal companions dates
  trace 101: animal contacts contacts.animal contacts.by_date contacts.by_zone contacts.by_zone.feed
    contacts.seconds contacts.static dates
  causes tables/readings.csv tables/assessments.csv: factors factors.confirmed factors.factor
    factors.ranks factors.ranks.daily factors.ranks.hourly factors.ranks.weekly remarks
    rules rules.confirmed rules.id rules.if rules.if.before rules.if.equals rules.if.factor
    rules.if.high rules.if.low rules.if.statistic rules.interval rules.merged rules.p_value
    rules.plausible rules.test rules.test.confidence rules.test.lift rules.test.pen_batches
    rules.test.pen_batches_met rules.test.support rules.text rules.train rules.train.confidence
    rules.train.lift rules.train.pen_batches rules.train.pen_batches_met rules.train.support
    set_aside set_aside.count set_aside.examples summary verdict
  causes --list --config penside.yaml: rules rules.confirmed rules.id rules.if rules.if.before
    rules.if.equals rules.if.factor rules.if.high rules.if.low rules.if.statistic
    rules.interval rules.merged rules.p_value rules.plausible rules.test rules.test.confidence
    rules.test.lift rules.test.pen_batches rules.test.pen_batches_met rules.test.support
    rules.text rules.train rules.train.confidence rules.train.lift rules.train.pen_batches
    rules.train.pen_batches_met rules.train.support
  mating fit tables/test-days.csv tables/pedigree.csv: predictions predictions.actual_kg
    predictions.animal predictions.predicted_kg range_kg rules rules.if rules.if.factor
    rules.if.high rules.if.low rules.if.words rules.text rules.then sensitivity sensitivity.factor
    sensitivity.rmse_rise_kg sensitivity.values_kg sensitivity.yields_kg set_aside
    set_aside.count set_aside.examples test test.accuracy test.beats_herd_mean test.herd_level_rmse_kg
    test.herd_mean_accuracy test.herd_mean_rmse_kg test.linear_accuracy test.linear_rmse_kg
    test.n test.rmse_kg test.tree_accuracy test.tree_fidelity test_from train train.n
    variants variants.classes variants.direct variants.direct.accuracy variants.direct.fidelity
    variants.direct.precision_recall variants.direct.rules variants.direct.rules.if
    variants.direct.rules.if.factor variants.direct.rules.if.high variants.direct.rules.if.low
    variants.direct.rules.if.words variants.direct.rules.text variants.direct.rules.then
    variants.edges_kg variants.extracted variants.extracted.accuracy variants.extracted.fidelity
    variants.extracted.precision_recall variants.extracted.rules variants.extracted.rules.if
    variants.extracted.rules.if.factor variants.extracted.rules.if.high variants.extracted.rules.if.low
    variants.extracted.rules.if.words variants.extracted.rules.text variants.extracted.rules.then
    variants.inputs variants.name variants.network_accuracy
  mating advise --config penside.yaml: cows cows.basis cows.close_kin cows.cow cows.records_until
    cows.sires cows.sires.expected_kg cows.sires.high_kg cows.sires.inbreeding cows.sires.index
    cows.sires.low_kg cows.sires.rule cows.sires.sire
  model install data/models/1fea838c7291-1a47b58842d6: check check.labelled check.length_error
    check.measured check.model_id check.sows check.subject check.width_error folder
    id networks networks.pose networks.segment provider validated
status_keys: brokers cameras cameras.row cameras.row.frames cameras.row.note cameras.row.outcomes
  cameras.row.outcomes.empty cameras.row.outcomes.hidden cameras.row.outcomes.measured
  cameras.row.provider cameras.row.stalls cameras.row.stalls.7 cameras.row.stalls.7.animal
  cameras.row.stalls.7.state cameras.row.stalls.8 cameras.row.stalls.8.animal cameras.row.stalls.8.state
  cameras.row.stalls.9 cameras.row.stalls.9.animal cameras.row.stalls.9.state cameras.row.state
  cameras.row.time device epoch farm health health.clock health.disk_free_mb health.temperature_c
  inputs open_alerts open_alerts.cow_heat open_alerts.pen_climate open_alerts.sow_swelling
  position_time readings readings.activity readings.activity.dropped readings.activity.newest
  readings.activity.received readings.camera readings.camera.dropped readings.camera.newest
  readings.camera.received readings.climate readings.climate.dropped readings.climate.dropped.out_of_limits
  readings.climate.newest readings.climate.received readings.position readings.position.dropped
  readings.position.newest readings.position.received settled state time unsynced
  version
watch_keys: alerts alerts.animal alerts.answer alerts.details alerts.details.abnormal
  alerts.details.action alerts.details.best_from alerts.details.best_to alerts.details.inseminate_from
  alerts.details.inseminate_to alerts.details.look_for alerts.details.measured alerts.details.reasons
  alerts.details.rules alerts.details.score alerts.details.stall alerts.details.trend
  alerts.details.trend.length alerts.details.trend.time alerts.details.trend.width
  alerts.detected alerts.due alerts.ended alerts.id alerts.kind alerts.onset alerts.signs
  alerts.state alerts.subject alerts.text alerts.updated alerts.urgency alerts.version
  boxes boxes.barn1
