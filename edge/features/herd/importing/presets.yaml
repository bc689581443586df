# The headings and words of herd programs. Case, accents, spaces and punctuation are ignored.
# Each list has English and DairyComp 305 first, then German, Dutch and Spanish. The DairyComp codes
# are from its reference guide (dc-help.vas.com). The other languages are model-translated.

# If a file has two headings of one column, the earlier entry is read.
columns:
  animal: [animal no, animal number, animal id, animal nr, cow, cow no, cow number, cow id, cow nr,
    sow, sow no, sow number, sow id, number, id, heifer, gilt, management number, line number,
    tier, tiernummer, tier nr, sau, sau nr, saunummer, stallnummer, stall nr, kuh, kuhnummer, kuh nr,
    dier, diernr, diernummer, werknummer, werknr, koe, koenr, koenummer, zeug, zeugnr, zeugnummer,
    vaca, cerda, número, nº, nº animal, nº vaca, número de animal, nr, nummer, "no",
    ear tag, ear tag no, ear tag number, ear tag id, ohrmarke, ohrmarkennummer, lom, levensnummer,
    levensnr, oormerk, oornummer, crotal]
  date: [time, from, since, event date, datum, fecha]
  event: [kind, event type, event name, ereignis, aktion, gebeurtenis, evento]
  value: [wert, waarde, valor]
  remark: [remarks, comment, bemerkung, opmerking, observaciones]
  outcome: [result, ergebnis, uitslag, resultaat, resultado]
  species: [tierart, diersoort, especie]
  name: [cow name, animal name, bname, tiername, naam, nombre]
  parity: [lactation, lactation number, lactation no, lact, lact no, laktation, laktationsnummer,
    lakt nr, wurfnummer, lactatie, lactatienummer, pariteit, worpnummer, lactancia, lactación,
    nº partos, número de partos]
  tag: [tag id, transponder, sensor, responder, responder no, responder number, transponder no,
    transponder id, transponder number, sensor id, collar, collar id, respondernummer,
    responder nr, halsband, halsbandnummer, transpondedor]
  stall: [crate, kastenstand, jaula]
  group: [herd group, group no, group number, group name, gruppe, groep, grupo, lote, corral]
  pregnant: [in calf, in pig, tragend, trächtig, drachtig, preñada, gestante]
  do_not_breed: [dnb]
  repro_status: [repro, reproductive status, reproduction status, breeding status, rpro,
    pregnancy status, fertility status, reproduktionsstatus, fruchtbaarheidsstatus,
    vruchtbaarheidsstatus, estado reproductivo, status, estado]
  repro_code: [rc]
  service_sire: [bull, boar, semen, sir1, ai sire, bulle, besamungsbulle, eber, stier, toro, verraco]
  service_count: [tbrd, times bred]
  birth: [birth date, date of birth, born, dob, bdat, geburtsdatum, geb datum, geboren,
    geboortedatum, fecha de nacimiento, fecha nacimiento, nacimiento]
  calving: [calved, calving date, last calving, last calving date, last calved, fresh, fresh date,
    fdat, kalbung, kalbedatum, letzte kalbung, abkalbedatum, abkalbung, kalfdatum, afkalfdatum,
    laatste afkalving, laatste kalfdatum, fecha de parto, fecha parto, último parto,
    fecha último parto, parto]
  farrowing: [farrowed, farrowing date, last farrowing, last farrowing date, farrow date,
    abferkeldatum, abferkelung, werpdatum, worpdatum]
  weaning: [weaned, weaning date, wean date, last weaning, last weaning date, absetzdatum,
    speendatum, fecha de destete, fecha destete, destete]
  seen_heat: [heat, heat date, last heat, last heat date, brunst, brunstdatum, letzte brunst,
    tochtdatum, laatste tocht, fecha de celo, fecha celo, último celo]
  heat_or_service: [hdat]
  insemination: [insemination date, last insemination, last insemination date, served,
    service date, last service, last service date, bred, bred date, last bred, last bred date,
    breeding date, last breeding date, mating date, ai date, last ai, last ai date, cdat,
    conception date, besamung, besamungsdatum, letzte besamung, belegdatum, belegung,
    letzte belegung, ins datum, inseminatiedatum, laatste inseminatie, dekdatum,
    fecha de inseminación, fecha inseminación, última inseminación, inseminación,
    fecha de servicio, fecha servicio, último servicio, fecha de cubrición, fecha cubrición]
  pregnancy_check: [pregnancy check date, preg check, preg check date, pd date, tu datum,
    trächtigkeitsuntersuchung, drachtcontrole, fecha de diagnóstico]
  abortion: [abortion date, abdat, verkalbedatum, verwerpdatum, fecha de aborto]
  dry_off: [dry date, dry off date, dried off, last dry off, ddat, trockenstelldatum,
    trockengestellt, droogzetdatum, droogdatum, fecha de secado, fecha secado, secado]
  left: [left date, cull date, sold date, exit date, abgangsdatum, abgang, afvoerdatum,
    fecha de baja, fecha baja]

statuses:
  pregnant: [preg, in calf, in pig, confirmed, gestating, tragend, trächtig, drachtig, preñada,
    gestante]
  dry: [dried off, dry off, dry pregnant, trocken, trockenstehend, trockengestellt, droog,
    droogstaand, seca]
  open: [ok/open, empty, not pregnant, not in calf, not in pig, fresh, calved, birthed, farrowed,
    weaned, ready, leer, offen, güst, nicht tragend, nicht trächtig, frisch, gekalbt, abgesetzt,
    gust, niet drachtig, vers, gekalfd, afgekalfd, gespeend, vacía, abierta, no gestante, parida,
    fresca, destetada]
  unconfirmed: [bred, served, inseminated, mated, heifer, gilt, maiden, calf, besamt, belegt, färse,
    jungrind, jungsau, kalb, geïnsemineerd, gedekt, pink, kalf, inseminada, servida, cubierta,
    novilla, vaquilla]
  do_not_breed: [dnb, no bred, not to breed, not to be bred, to be culled, cull, bull, bullcaf,
    zuchtuntauglich, nicht besamen, nicht mehr besamen, niet insemineren, niet meer insemineren,
    no inseminar, descarte]
  left: [sld/die, sold, died, dead, culled, gone, abgegangen, verkauft, verendet, afgevoerd,
    verkocht, dood, vendida, muerta, baja]
  # These say nothing about breeding.
  ignore: [active, milking, lactating, in milk, unknown, aktiv, laktierend, actief, lacterend,
    activa, lactante]

# DairyComp's RC item.
repro_codes: {0: ignore, 1: do_not_breed, 2: open, 3: open, 4: unconfirmed, 5: pregnant, 6: dry,
  7: left, 8: do_not_breed}

# The words of an event log, beside the kinds' own names. `pregnant` and `open` are checks.
kinds:
  birth: [born, geburt, geboren, geboorte, nacimiento]
  calving: [calved, fresh, kalbung, abkalbung, afkalving, afkalven, gekalfd, parto]
  farrowing: [farrowed, abferkelung, worp, werpen]
  weaning: [weaned, wean, absetzen, spenen, destete]
  seen_heat: [heat, brunst, rausche, tocht, tochtig, berig, celo]
  insemination: [served, service, inseminated, bred, breeding, mating, mated, ai, besamung,
    belegung, inseminatie, dekking, ki, inseminación, servicio, cubrición, ia]
  pregnancy_check: [preg check, pregnancy diagnosis, pd, tu, trächtigkeitsuntersuchung,
    drachtcontrole, diagnóstico de gestación]
  pregnant: [preg, prev, tragend, trächtig, drachtig, preñada, gestante]
  open: [empty, not pregnant, leer, nicht tragend, gust, niet drachtig, vacía]
  abortion: [abort, aborted, verkalbung, verwerpen, aborto]
  dry_off: [dry, dried off, drying off, trockenstellen, trocken, droogzetten, droog, secado]
  synchronised: [synchronized, sync, synch, ovsynch, synchronisation, sincronización]
  pen_move: [move, moved, umstallung, verplaatsing, traslado]
  do_not_breed: [dnb, no bred, zuchtuntauglich, niet insemineren, no inseminar]
  left: [left the herd, sold, culled, died, dead, abgang, verkauf, afvoer, verkocht, baja, venta,
    muerte]
  illness: [ill, sick, disease, diagnosis, krankheit, erkrankung, ziekte, enfermedad]
  recovered: [cured, genesen, hersteld, curada]
  note: [notiz, notitie, nota]

# Words of an event log that stand for an `illness` with this diagnosis.
diagnoses:
  mastitis: [mast, euterentzündung, uierontsteking, mamitis]
  metritis: [metr, gebärmutterentzündung, baarmoederontsteking]
  ketosis: [ketose, cetosis]
  lameness: [lame, lahmheit, kreupel, cojera]
  displaced abomasum: [da, lda, rda, labmagenverlagerung, lebmaagverplaatsing]
  milk fever: [mf, mlkfvr, milchfieber, melkziekte, hipocalcemia]
  retained placenta: [rp, nachgeburtsverhaltung, retención de placenta]
  pneumonia: [pneu, lungenentzündung, longontsteking, neumonía]

"yes": [y, "true", "1", x, positive, pos, standing, ja, j, positiv, positief, wahr, waar, sí,
  positivo, verdadero]
"no": [n, "false", "0", negative, neg, nein, nee, negativ, negatief, falsch, onwaar, negativo, falso]

# The first word of a row that sums up a list.
footers: [total, totals, subtotal, sum, count, average, avg, mean, gesamt, summe, anzahl,
  mittelwert, durchschnitt, totaal, aantal, gemiddelde, promedio, suma]

# An animal heading that starts with one of these marks a table of sows.
sow_words: [sow, gilt, sau, zeug, cerda]

# Animal headings that may also stand above row numbers.
row_number_headings: ["no", nr, nº, number, nummer, número, id]
