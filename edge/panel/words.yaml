# The panel's English texts. locales/ has their translations. For a farm's own wording, copy this
# file, change the texts and name the copy under `panel.words`. Leave the names in braces unchanged.
# A key that ends in .zero or .one is used instead when {n} is 0 or 1.
format: 1
words:
  language: en
  "yes": "Yes"
  "no": "No"
  skip: Skip to the content
  print: Print
  model_translated: Translated by a language model. If a text is unclear, see the English one.
  number.decimal: "."
  number.thousands: ","

  nav.today: Today
  nav.animals: Animals
  nav.records: Record
  nav.network: Network
  nav.cameras: Cameras
  nav.box: Box

  time: "{day}, {hour}:{minute}"
  time.near: "{hour}:{minute} {day}"
  time.tonight: "{hour}:{minute} tonight"
  time.midnight: midnight tonight
  day.today: today
  day.tomorrow: tomorrow
  day.yesterday: yesterday
  day.near: "{weekday} {day} {month}"
  day.far: "{day} {month} {year}"
  day.axis: "{day} {month}"
  day.undated: no date
  weekday.1: Mon
  weekday.2: Tue
  weekday.3: Wed
  weekday.4: Thu
  weekday.5: Fri
  weekday.6: Sat
  weekday.7: Sun
  month.1: Jan
  month.2: Feb
  month.3: Mar
  month.4: Apr
  month.5: May
  month.6: Jun
  month.7: Jul
  month.8: Aug
  month.9: Sep
  month.10: Oct
  month.11: Nov
  month.12: Dec
  duration.minutes: "{minutes} min"
  duration.hours: "{hours} h {minutes} min"

  warning.lost: "No contact with the box. This page is from {time} and may be out of date."
  warning.unsent: The box did not answer, so this may not be saved. Try again.
  warning.moved: Not saved, because the list moved just as you tapped. Check the line and tap again.
  warning.stale: "Stale data: the newest {kind} reading is from {time}."
  warning.trouble: "The box cannot store anything: {text}"
  warning.broker: "The box cannot reach the broker {name}, so new readings are not arriving."
  warning.neighbour: "No contact with {name}. Its alerts may be out of date."

  today.title: Today’s list
  today.empty: Nothing to do just now.
  today.all: Show all {n}
  today.back: Back to today’s list
  today.no_records: No herd records yet. With them, Penside knows waiting periods, returns and boar days.
  today.add_records: Add records
  today.records_age: Herd records were last updated {n} days ago.
  today.records_age.one: Herd records were last updated yesterday.
  today.records_age.zero: Herd records were updated today.
  today.records_old: Herd records are {n} days old, so this advice may be wrong.
  today.list_age: The last list was imported {n} days ago.
  today.list_age.one: The last list was imported yesterday.
  today.recent: Just recorded
  today.more: and {n} more
  today.undo: Undo
  today.add_sire: Add sire

  batch.open: Answer several at once
  batch.hint: Choose an answer for each animal that you checked, then save them together.
  batch.select_all: "All the rest: {text}"
  batch.sire: Sire, for those served
  batch.skip: Skip
  batch.save: Save the answers

  section.inseminate: Inseminate
  section.boar: Check with the boar
  section.look: Have a look
  section.equipment: Equipment
  section.overdue: Overdue
  section.calving: Due to calve
  section.farrowing: Due to farrow
  section.dry_off: Dry off
  section.first_service: Ready for first service
  section.returns: Returns due
  section.pregnancy: Pregnancy checks due
  section.no_heat: No heat seen

  what.inseminate: Inseminate now
  what.inseminate_later: Inseminate later
  what.odd_return: Inseminate only if she is not pregnant
  what.serve: Serve now
  what.watch: "Watch her: she may be in heat"
  what.window_passed: Her window has passed
  what.possible_loss: "Check: possible loss of her pregnancy"
  what.waiting: Too early to breed, {n} days after calving
  what.too_young: In heat, but too young to breed
  what.first_service: Watch for a heat
  what.dry_off: Dry her off
  what.calving: Get her ready for calving
  what.farrowing: Get her ready for farrowing
  what.overdue: "Check her: {n} days past her due date"
  what.do_not_breed: In heat, but marked do-not-breed
  what.served: In heat, and already served
  what.left: Recorded as gone. Is this another animal?
  what.boar: Check with the boar
  what.boar_swollen: "Swollen: check her first"
  what.boar_again: Serve again if she stands
  what.return: Watch for a return
  what.return_boar: Check for a return with the boar
  what.pregnancy: Check for pregnancy
  what.no_heat: Have her examined

  when.today: today
  when.by: by {time}
  when.from: from {time} to {until}
  when.passed: it closed {time}
  when.until_day: until {day}
  when.this_week: this week

  why.seen: Seen in heat {time}
  why.stood: Stood {time}
  why.confirmed: Seen in heat
  why.best_from: Best from {time}
  why.look_for: "Look for: {text}"
  why.since: Since {time}
  why.served: Served {n} days ago
  why.served_yesterday: Served yesterday
  why.return: A return, {n} days after service
  why.odd_return: Served {n} days ago, so she may be pregnant
  why.due: Due {day}
  why.age: "{n} days old"
  why.aborted: Aborted {n} days ago
  why.ill: "Ill ({day}), and no recovery is recorded"
  why.ill_with: "Ill with {text} ({day}), and no recovery is recorded"
  why.calved: Calved {n} days ago
  why.last_heat: Last heat {n} days ago
  why.last_heat.one: Last heat yesterday
  why.weaned: Day {n} after weaning
  why.weaned_no_heat: No heat seen, {n} days after weaning
  why.weaned_unserved: Not in pig, {n} days after weaning

  line.stall: Stall {name}
  line.position: "at {x} m, {y} m"
  zone.bed: cubicles
  zone.feed: feed fence
  zone.robot: robot
  zone.general: alleys
  line.device: On {name}
  line.stale: Stale
  line.acknowledged: Noted
  line.sire_input: Sire (optional)
  line.sires: "Sires:"
  line.sire: "{name} (inbreeding {percent}%)"
  line.sire_yield: "{name} (about {kg} kg, inbreeding {percent}%)"

  reply.served: Served
  reply.seen: Seen in heat
  reply.false: False alarm
  reply.standing: Standing
  reply.not_yet: Not yet
  reply.pregnant: Pregnant
  reply.not_pregnant: Not pregnant
  reply.served_again: Served again
  reply.calved: Calved
  reply.farrowed: Farrowed
  reply.dried_off: Dried off
  reply.done: Done
  reply.unused: We no longer use them
  reply.acknowledge: Noted

  rates.title: This farm’s last 12 months
  rates.percent: "{n}%"
  rates.days: "{days} days"
  rates.of: "{total} of {cases}"
  rates.mean: mean of {cases}
  rates.unknown: "{n} not known"
  rates.history: not enough history
  rates.none: none known yet
  rate.cow_hits: Cow alerts that were right
  rate.sow_hits: Sows flagged by the camera that stood
  rate.calendar_hits: Sows flagged by the calendar that stood
  rate.cow_conception: Conception rate, cows
  rate.heifer_conception: Conception rate, heifers
  rate.service_21d: 21-day service rate
  rate.pregnancy_21d: 21-day pregnancy rate
  rate.days_open: Days open
  rate.farrowing: Farrowing rate
  rate.sow_conception: Conception rate, sows
  rate.wean_to_service: Weaning to service

  animals.search: Number, name, tag, stall
  animals.find: Find
  animals.count: "{n} animals"
  animals.count.one: 1 animal
  animals.count.zero: No animals found.
  animals.page: Page {number} of {count}
  animals.previous: Previous
  animals.next: Next
  animals.first: The first {n} are shown. Search to find the others.

  state.left: Left the herd
  state.pregnant: Pregnant
  state.dry: Dry
  state.born: Born {day}
  state.aborted: Aborted {day}
  state.do_not_breed: Do not breed
  state.served: Served {day}
  state.weaned: Weaned {day}
  state.calved: Calved {day}
  state.farrowed: Farrowed {day}
  state.last_heat: Last heat {day}

  animal.record: Record
  animal.other: Something else
  animal.history: Her history
  animal.no_history: Nothing is recorded for her yet.
  animal.correct: Change
  animal.withdraw: It never happened. Withdraw it
  animal.withdrawn: withdrawn
  animal.older: "{n} older entries are not shown. `penside herd show` lists all her events."
  animal.alert: Alert
  animal.answered: "Answer: {text}"
  animal.where: Where she is
  animal.companions: Companions
  animal.sires: Best sires
  animal.pictures: Pictures
  animal.before: "Before, {time}"
  animal.after: "Swollen, {time}"
  animal.latest: "Latest, {time}"
  animal.company: Time together over {n} days, up to {day}.
  animal.company.one: "Time together: {day}."
  animal.steady: steady companion

  chart.usual: her usual
  chart.no_unit: "{name}"
  chart.per_hour: "{name} per hour"
  chart.minutes_per_hour: "{name}, minutes per hour"
  chart.metres_per_hour: "{name}, metres per hour"
  chart.kg_per_day: "{name}, kg per day"
  chart.celsius: "{name}, °C"
  chart.width: vulva width, cm
  chart.length: vulva length, cm
  chart.alert: start of an alert
  chart.served: served
  chart.until: Last reading {time}.
  watch.learning: Penside is still learning what is usual for her.
  watch.silent: Her sensor is silent.
  watch.watched: ""
  watch.empty: Her stall looks empty.
  watch.not_seen: The camera has had no clear view of her lately.
  watch.quiet: No swelling.
  watch.swollen: Swollen.

  network.title: Who spends time with whom
  network.none: No positions have been counted yet.
  network.no_ties: No two animals were together for over {time} on this day.
  network.unfinished: so far
  network.earlier: Earlier
  network.later: Later
  network.about: A line joins each animal to the {n} that she was with longest, if that was over {time}.
  network.cut: Only the {n} animals with the most company are drawn.
  network.closest: Longest together
  network.alone: Least company
  network.hardly_seen: Hardly seen
  network.seen_for: seen for {time}
  network.check_tags: Their tags sent too few positions to judge their company. Check the tags.

  cameras.none: This box has no camera.
  cameras.waiting: No picture yet.
  cameras.old: This picture is not live.
  cameras.frames: "{n} of {due} pictures taken"
  cameras.skipped: "{n} skipped because the box was too busy"
  cameras.outcomes: "Looks at the stalls so far:"
  cameras.zoom: Full size, to focus
  cameras.stall: Stall’s name
  cameras.draw: Drag a box over each stall, and name it as in your records. It must hold her rear end, standing or lying, and no neighbour’s.
  cameras.add_stall: Add a stall
  cameras.edges: Left, top, right and bottom
  cameras.remove: Remove this stall
  # Unused: listed so that translation files of earlier releases still load.
  cameras.paste: Put these lines under this camera in the config, and restart Penside.
  cameras.edit: Draw the stalls
  cameras.add: Add a camera
  cameras.open: Open
  cameras.save: Save
  cameras.name: Name
  cameras.source: Address
  cameras.username: Camera’s user name
  cameras.password: Camera’s password
  cameras.unchanged: Leave both address and password empty to keep them. A new address needs the password again.
  cameras.model: Make, model and lens (optional)
  cameras.every_s: Seconds between pictures
  cameras.in_config: This camera’s address is set in the box’s config file.
  cameras.delete: Remove this camera
  cameras.delete_warning: Its stalls are no longer watched, and its calibration is deleted.
  cameras.delete_confirm: Remove {name}
  cameras.step.aim: Aim
  cameras.step.stalls: Stalls
  cameras.step.corners: Corners
  cameras.step.lens: Lens
  cameras.step.settings: Settings
  camera_state.connect: No picture. Check its address and login.
  camera_state.stalls: Next, aim it and draw its stalls.
  camera_state.corners: Next, tap the stalls’ corners.
  camera_state.moved: It has been knocked, or its view is blocked. Clear the view, or tap the corners again.
  camera_state.fault: It is not measuring.
  camera_state.train: Set up. Alerts start once a model has been trained on your labelled pictures.
  cameras.sizes: "Measured {width} × {length} cm, {time}"
  cameras.height: A tape from floor to lens should read about {height} m. If not, check the corners.
  cameras.aim: Aim it down at the rear ends of three stalls, with the stalls’ floor in view. Then lock the focus.
  cameras.tap: Tap both ends of every divider where it meets the floor, best with the stalls empty. Three stalls have eight corners. After each, tap the exact spot in the close-up.
  cameras.tap_hidden: If the ends are hidden, use any two straight lines across the stalls at one height, such as the edges of slats.
  cameras.remove_corner: Remove this point
  cameras.start_again: Start again
  cameras.width_cm: One stall’s width, in cm
  cameras.length_cm: From the rear points to the front ones, in cm
  cameras.height_cm: The points’ height above the floor, in cm
  cameras.lens_optional: This step is optional. It makes the sizes steadier.
  cameras.lens_measured: This lens has been calibrated.
  cameras.lens: Hold the printed board 1 to 1.5 m from the camera, and take 15 to 20 photos. Tilt it differently each time, and reach every edge of the picture. The result serves all cameras with the same make and model under Settings.
  cameras.board: Board to print
  cameras.lens_photo: Take a photo
  cameras.lens_count: "Photos so far: {n}"
  cameras.lens_calibrate: Calibrate the lens
  cameras.error.name: For the name, use up to 64 letters, digits, dots and dashes, with no spaces.
  cameras.error.source: The address starts with rtsp://, rtsps://, http:// or https://. A camera on the box is picamera, usb or a name in /dev/v4l/by-id/.
  cameras.error.username: A password needs a user name.
  cameras.error.model: The make and model can have up to 64 characters.
  cameras.error.every_s: Give 0.1 to 3600 seconds between pictures.
  cameras.error.stall_names: Draw at least one stall, and give each its own name.
  cameras.error.stalls: Draw up to 32 stalls inside the picture, and name each one.
  cameras.error.corners: Tap two points for each divider, four or more in all, and give the sizes in cm.
  cameras.error.lens_photos: There are {n} photos already. Calibrate, or start again.
  cameras.error.timeout: The box took too long. Try again.
  label.title: Label pictures
  label.help: Drag the four points to the vulva’s top, its tip and the outer edges of the labia. Tap the whole picture to select a vulva or add one. For a lying sow, tap her rump.
  label.keys: "Keys: Enter saves, ← and → move on, U undoes, Del removes."
  label.loading: Loading…
  label.saved: Saved
  label.proposed: Proposed by the model, not saved
  label.changed: Changed, not saved
  label.save: Save
  label.save_empty: No vulva here
  label.back: Back
  label.skip: Skip
  label.undo: Undo
  label.remove: Remove
  label.other: Another outline
  label.list: All pictures
  label.kind: Shows
  label.kind.vulva: In plain view
  label.kind.covered: Covered
  label.kind.lying: A lying sow
  label.heat: In heat
  label.heat.null: Heat unknown
  label.heat.true: In heat
  label.heat.false: Not in heat
  label.leave: Leave this picture without saving?
  label.conflict: Not saved, since this picture was changed on another page. That version is shown now. Undo brings yours back.
  label.outside: Keep the four points inside the picture.
  label.gone: This picture is no longer there. Load the page again.
  label.none: There are no pictures to label yet.
  label.not_found: No outline was found. Click the middle of the vulva.
  label.unsent: No contact with Penside. Try again.
  label.all_done: "Every picture is labelled. Next: penside train"
  label.collected: "Pictures collected: {n}. Sows: {sows}."
  label.progress: "{n} of {total} labelled"
  label.more_sows: "Sows still needed: {n}. Record who moves into the stalls, or add cameras."
  label.finished: "That is enough. Next, on a PC: penside model update"
  camera_state.measuring: Measuring.
  camera_state.starting: Waiting for its next picture.
  camera_state.ended: The recording has ended.

  records.title: Record an event
  records.wean: Wean a batch
  records.sows: Sows, in the order of their stalls
  records.sows_hint: 101, 102, 107
  records.stalls: Into stalls
  records.stalls_hint: 1-12
  records.wean_submit: Wean
  records.import: Import a list
  records.import_hint: A CSV or Excel file with a row for each animal, or for each event. You see what is new before anything changes.
  records.file: File
  records.date_order: Dates such as 01/02/2024
  records.order_shown: as the file shows
  records.order_dmy: day first
  records.order_mdy: month first
  records.preview: Preview

  ask.title: Is this right?
  ask.use_similar: Yes, save it for {text}
  ask.confirm: Save it as typed
  ask.back: Go back and correct it
  ask.left: "{text} is recorded as having left. A tag, birth, weaning or service under her number starts a new animal."
  ask.lookalike: No animal has this number. Did you mean {text}?
  ask.new_animal: No animal has the number {text}. This record adds a new animal.

  form.animal: Animal
  form.animals: Animals, with commas between them, or the name of their group
  form.date: Date
  form.clock: Time, if not just now
  form.save: Save
  form.correcting: "This takes the place of: {text}"

  preview.title: What is new in {name}
  preview.animals: "Animals in the list: {animals}, of them new: {new}."
  preview.nothing: Nothing in it is new.
  preview.unread: "These columns are not read: {text}"
  preview.import: Import {n} records
  preview.import.one: Import 1 record
  preview.import.zero: Mark the records as up to date
  preview.cancel: Cancel
  preview.skipped: "{n} rows are skipped, because Penside has no use for their kind of event."
  preview.skipped.one: 1 row is skipped, because Penside has no use for its kind of event.
  preview.unknown_statuses: Penside does not know some status words in this file. Choose below what each one means.
  preview.map: Change how the file is read
  preview.columns: Columns
  preview.statuses: Status words
  preview.kinds: Kinds of event
  preview.choose: Choose…
  preview.remembered: After the import, Penside remembers these choices for later files.
  preview.again: Preview again
  preview.new: New records
  preview.withdrawn: Earlier records that this file corrects

  column.none: Not read
  column.animal: Animal number
  column.stall: Stall
  column.pregnant: Pregnant (yes or no)
  column.repro_status: Breeding status
  column.repro_code: Breeding code (DairyComp RC)
  column.service_sire: Sire of the last service
  column.service_count: Number of services
  column.heat_or_service: Date of the last heat or service
  column.birth: Date of birth
  column.calving: Date of the last calving
  column.farrowing: Date of the last farrowing
  column.weaning: Date of the last weaning
  column.seen_heat: Date of the last heat
  column.insemination: Date of the last service
  column.pregnancy_check: Date of the pregnancy check
  column.abortion: Date of abortion
  column.dry_off: Dry-off date
  column.left: Date of leaving
  column.tag: Sensor or transponder tag
  column.event: Kind of event
  column.date: Date of the event
  column.value: Value of the event
  column.remark: Remark
  column.outcome: Outcome of the service
  status.pregnant: Pregnant
  status.dry: Dry
  status.open: Not pregnant
  status.unconfirmed: Not confirmed pregnant
  status.ignore: Means nothing for breeding
  kind.pregnant: Checked pregnant
  kind.open: Checked not pregnant
  kind.skip: Skip these rows

  event.details: Details
  event.tag: Tag put on
  event.tag_removed: Tag removed
  event.stall: Stall move
  event.pen_move: Pen move
  event.calving: Calving
  event.farrowing: Farrowing
  event.weaning: Weaning
  event.seen_sign: Sign seen
  event.seen_heat: Seen in heat
  event.boar_check: Boar check
  event.insemination: Served
  event.false_alert: False alarm
  event.pregnancy_check: Pregnancy check
  event.do_not_breed: Do not breed
  event.breed_again: Breed again
  event.assessment: Necrosis check
  event.left: Left the herd
  event.birth: Born
  event.synchronised: Synchronised
  event.listed_status: The herd list says
  event.abortion: Abortion
  event.dry_off: Dried off
  event.illness: Illness
  event.recovered: Recovered
  event.note: Note

  field.species: Species
  field.name: Name
  field.parity: Parity
  field.tag: Tag
  field.stall: Stall (empty if she leaves hers)
  field.group: Group
  field.sign: Sign
  field.standing: Result
  field.sire: Sire
  field.pregnant: Result
  field.pen: Pen
  field.batch: Batch
  field.necrosis: Result
  field.sex: Sex
  field.dam: Dam
  field.outcome: Outcome, if known
  field.status: Status
  field.diagnosis: What she has
  field.text: Note
  field.weight_kg: Weight in kg

  value.species.cow: cow
  value.species.sow: sow
  value.outcome.pregnant: she conceived
  value.outcome.open: she did not conceive
  value.status.unconfirmed: not confirmed pregnant
  value.status.open: not pregnant
  value.status.pregnant: pregnant
  value.status.dry: dry
  value.parity: parity {value}
  value.tag: tag {value}
  value.stall: stall {value}
  value.sire: sire {value}
  value.dam: dam {value}
  value.pen: pen {value}
  value.batch: batch {value}
  value.weight_kg: "{value} kg"
  value.standing.yes: standing
  value.standing.no: not yet
  value.pregnant.yes: pregnant
  value.pregnant.no: not pregnant
  value.necrosis.yes: necrosis
  value.necrosis.no: no necrosis

  input.position: position
  input.activity: activity
  input.climate: climate
  input.camera: camera
  input.range: range sensor

  box.title: Box health
  box.inputs: Readings
  box.no_inputs: No readings have reached this box yet.
  box.received: "{n} received"
  box.newest: newest from {time}
  box.dropped: "{n} dropped: {text}"
  box.links: Connections
  box.broker: Broker {name}
  box.connected: connected
  box.disconnected: cannot be reached
  box.clock_trusted: set
  box.graph: Graph
  box.unsynced: "{n} records are waiting"
  box.unsynced.one: 1 record is waiting
  box.unsynced.zero: up to date
  box.machine: This box
  box.version: Version
  box.others: Other boxes
  box.alerts: "{n} open alerts"
  box.alerts.one: 1 open alert
  box.alerts.zero: no open alerts
  box_state.online: online
  box_state.stopped: stopped
  box_state.lost: no contact
  health.clock: Clock
  health.disk_free_mb: Free disk, MB
  health.temperature_c: Processor, °C

  login.password: Password
  login.log_out: Log out
  login.submit: Open the panel

  mistake.title: That did not work
  mistake.back: Back to today’s list
  mistake.no_page: There is no such page.
  mistake.answer: That is not an answer that the list offers.
  mistake.no_answers: Choose an answer for at least one animal.
  mistake.partly_saved: "The other answers are saved, but {n} could not be: {text}"
  mistake.date: Write the date as 2024-05-02, and the time as 14:30.
  mistake.sows: Name from 1 to {n} sows, with commas between them.
  mistake.lookalike: "There is no animal {typed}. Is it {name}? To add a new animal, record her Details first."
  mistake.animals: Name a group, or from 1 to {n} animals with commas between them.
  mistake.group_or_animal: "{text} is both a group and an animal. List the animals, or record this on her page."
  mistake.preview_changed: You have changed how the file is read. Press “Preview again” first.
  mistake.no_file: Choose a file first.
  mistake.preview_gone: That preview is no longer held. Choose the file again.
  mistake.password: That is not the password.
  mistake.too_often: Too many wrong passwords. Wait a minute.
