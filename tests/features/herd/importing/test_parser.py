import json
from zoneinfo import ZoneInfo

import pytest
from msgspec import structs

from edge.adapters.tables.columns import ReadOptions
from edge.common.types.errors import UserError
from edge.common.types.times import DAY, to_datetime
from edge.features.herd.animal_state import classify_state
from edge.features.herd.events import Insemination
from edge.features.herd.importing.mapping import ImportMapping
from edge.features.herd.importing.reader import inspect_herd_list, read_herd_list
from tests.support.herd import NOON


def test_import_reads_animal_list(import_list):
    herd = import_list(
        "Cow,Name,Pen,Lactation,Tag,Last calving,Served,Bull,Pregnant,DNB\n"
        "007,Zoë,North,3,00A1,2026-01-14,2026-04-20,Atlas,yes,\n"
        "8,,North,,,,2026-06-01,,no,x\n"
    )
    zoe, other = herd.get_cycle("007", NOON + 9), herd.get_cycle("8", NOON + 9)
    assert (zoe.name, zoe.group, zoe.parity, zoe.pregnant) == ("Zoë", "North", 3, True)
    assert herd.find_latest_event("007", Insemination, NOON).sire == "Atlas"
    assert (other.served is not None, other.do_not_breed) == (True, True)
    # A first tag assignment is backdated, so it applies to recordings from before the import.
    assert herd.resolve_tag("00A1", NOON - 3000 * DAY) == "007"


def test_import_maps_vendor_headers_and_repro_status(import_list):
    herd = import_list(
        "Cow No.;Last Bred;Preg check;Repro Status\n"
        "1;20.03.2026;;PREG\n2;20.03.2026;25.04.2026;Open\n3;;;DNB\n4;20.03.2026;25.04.2026;DRY\n"
    )
    cycles = [herd.get_cycle(cow, NOON + 9) for cow in "1234"]
    assert [cycle.pregnant for cycle in cycles] == [True, False, False, True]
    assert [cycle.served is not None for cycle in cycles] == [True, False, False, True]
    assert [cycle.do_not_breed for cycle in cycles] == [False, False, True, False]


@pytest.mark.parametrize(("birth_column", "species"), [("farrowed", "sow"), ("calved", "cow")])
def test_import_infers_species_from_column_names(import_list, birth_column, species):
    herd = import_list(f"animal,{birth_column},served\n1,2026-01-14,\n2,,2026-06-01\n")
    assert herd.get_cycle("2", NOON).species == species


def test_event_log_times_use_farm_time_zone(read_list):
    herd_list = read_list(
        "animal;event;date;value;colour\n"
        "7;Preg check;14.05.2026 08:30;open;red\n7;move;15.05.2026;B;\n",
        zone=ZoneInfo("Europe/Berlin"),
    )
    check, move = herd_list.command.events
    assert (check.pregnant, check.time.isoformat()) == (False, "2026-05-14T06:30:00+00:00")
    assert (move.group, herd_list.unused_columns) == ("B", ("colour",))


def test_import_ignores_placeholders_and_totals_row(import_list):
    herd = import_list("animal,parity,tag\n7,2,-\n8,n/a,-\nTotal:,2,\n")
    assert list(herd.get_animals()) == ["7", "8"]
    assert not herd.has_tag_history("-")


def test_necrosis_column_implies_assessment_events(read_list):
    (event,) = read_list("animal,pen,batch,date,necrosis\np1,3,b2,2026-05-01,1\n").command.events
    assert (event.kind, event.pen, event.necrosis) == ("assessment", "3", True)


def test_sire_column_is_not_used_as_service_sire(read_list):
    herd_list = read_list("animal,sire,insemination\n7,Atlas,2026-05-01\n")
    assert (herd_list.command.events[0].sire, herd_list.unused_columns) == (None, ("sire",))


DAIRYCOMP_LIST = """ID,PEN,LACT,RPRO,FDAT,HDAT,TBRD,SIR1,DDAT,BDAT
1,4,2,FRESH,05/30/26,-,0,-,-,02/14/22
2,4,2,OK/OPEN,01/20/26,04/18/26,1,1HO1,-,02/14/22
3,4,2,OK/OPEN,01/20/26,06/05/26,1,1HO1,-,02/14/22
4,4,1,BRED,02/20/26,05/25/26,2,1HO1,00000000,02/14/23
5,4,3,PREG,11/20/25,02/15/26,1,1HO1,  /  /  ,02/14/21
6,8,3,DRY,07/20/25,10/15/25,1,1HO1,05/20/26,02/14/21
ID,PEN,LACT,RPRO,FDAT,HDAT,TBRD,SIR1,DDAT,BDAT
7,4,6,NO BRED,11/20/25,0,0,0,0,02/14/18
8,0,4,SLD/DIE,11/20/25,-,0,-,-,02/14/20
9,7,0,,12/30/1899,-,0,-,-,08/14/25
====,===,====,====,====,====,====,====,====,====
Total: 9,,2.6,,,,,,,
9 cows listed
"""


def test_import_reads_dairycomp_list(import_list):
    herd = import_list(DAIRYCOMP_LIST)
    cycles = {animal: herd.get_cycle(animal, NOON + 9) for animal in herd.get_animals()}
    assert " ".join(map(classify_state, cycles.values())) == (
        "open open open served pregnant dry open left open"
    )
    assert [animal for animal, cycle in cycles.items() if cycle.do_not_breed] == ["7"]
    assert [animal for animal, cycle in cycles.items() if cycle.last_service] == list("2456")
    assert (cycles["9"].gave_birth, cycles["9"].born is not None) == (None, True)
    assert not any(e.kind == "pregnancy_check" for a in cycles for e in herd.get_events(a))


@pytest.mark.parametrize(
    "text",
    [
        "Ear tag,Last Calving Date,Responder,Status\n7,2026-01-14,55,In calf\n",
        "Tiernummer;Letzte Kalbung;Transponder;Status\n7;14.01.26;55;trächtig\n",
        "Diernr;Kalfdatum;Responder;Status\n7;46036;55;DRACHTIG\n",
        "Crotal;Ultimo parto;Collar;Estado\n7;20260114;55;prenada\n",
    ],
)
def test_presets_give_same_result_in_each_language(import_list, text):
    herd = import_list(text)
    cycle = herd.get_cycle("7", NOON + 9)
    assert (to_datetime(cycle.gave_birth).isoformat(), cycle.pregnant) == (
        "2026-01-14T00:00:00+00:00",
        True,
    )
    assert herd.list_tags("7", NOON) == ["55"]


def test_event_log_skips_and_counts_unused_kinds(read_list):
    herd_list = read_list(
        "ID,Event,Date,Remark\n7,FRESH,01/15/26,\n7,MAST,01/20/26,LF\n7,MOVE,01/21/26,F001T012\n"
        "7,FOOTRIM,02/01/26,\n7,BRED,03/28/26,1HO1\n7,OPEN,05/02/26,\n8,WEANED,05/02/26,\n"
    )
    assert [(e.kind, *structs.astuple(e)[:-2][:1]) for e in herd_list.command.events] == [
        ("calving",),
        ("illness", "mastitis"),
        ("pen_move", "12"),
        ("insemination", "1HO1"),
        ("pregnancy_check", False),
    ]
    assert herd_list.skipped_kinds == {"FOOTRIM": 1, "WEANED": 1}


def test_unknown_words_block_import_until_mapped_and_mapping_is_remembered(
    tmp_path, device, import_list
):
    path, text = tmp_path / "list.csv", "Beast,Status\n7,Carrying\n8,open\n"
    path.write_text(text)
    assert inspect_herd_list(path, ReadOptions()).headings == {
        "Beast": None,
        "Status": "repro_status",
    }
    mapping = ImportMapping(columns={"Beast": "animal"})
    blocked = inspect_herd_list(path, ReadOptions(), mapping)
    assert (blocked.unknown_statuses, blocked.command.undated) == ({"Carrying": 2}, ())
    assert "row 2: the status 'Carrying' is not known" in blocked.error

    mapping = mapping.merge(ImportMapping(statuses={"Carrying": "pregnant"}))
    assert device.engine.apply_command(read_herd_list(path, ReadOptions(), mapping).command).ok
    assert import_list("beast,status\n9,CARRYING\n").get_cycle("9", NOON + 9).pregnant


def test_import_reads_icar_events(read_list):
    def make_member(resource_type, **fields):
        return {
            "resourceType": resource_type,
            "animal": {"id": "7"},
            "eventDateTime": "2026-03-02T09:00:00Z",
            **fields,
        }

    members = [
        make_member(None, inseminationType="Insemination", sireIdentifiers=[{"id": "Atlas"}]),
        make_member("icarReproPregnancyCheckEventResource", result="Empty"),
        make_member("icarReproDoNotBreedEventResource", doNotBreed=False),
        make_member("icarReproParturitionEventResource", meta={"isDeleted": True}),
        make_member("icarWeightEventResource"),
    ]
    herd_list = read_list(json.dumps({"member": members}))
    service, check, flag = herd_list.command.events
    assert (service.sire, check.pregnant, flag.kind) == ("Atlas", False, "breed_again")
    assert sum(herd_list.skipped_kinds.values()) == 2


@pytest.mark.parametrize(
    ("text", "expected_error"),
    [
        (
            "animal,event,date\n7,calving,2026-01-14\n8,calvng,2026-01-14\n",
            "row 3: 'calvng' is not a",
        ),
        ("animal,event,date\n7,boar check,2026-01-14\n", "row 2: boar_check needs a value"),
        ("animal,event\n7,calving\n", "row 2: calving needs a date"),
        ("animal,calving\n7,2099-01-14\n", "row 2: calving of 7 on 2099-01-14 00:00 is in the fut"),
        ("animal,species\n7,goat\n", "row 2: species is 'goat'. Write cow or sow"),
        ("animal,pregnant\n7,maybe\n", "row 2: pregnant is 'maybe'. Write yes or no"),
        ("animal,parity\n7,many\n", "row 2: parity is 'many'"),
        ("animal,tag\n7,t\n8,t\n", "row 3: conflicts with row 2 on who wears tag t"),
        ("animal,group\n7,A\n7,B\n", "row 3: conflicts with row 2"),
        ("animal,event,date\n7,dance,2026-01-14\n", "has no known kind of event, only dance"),
        ("animal,calving\n7,2026-01-14\n,2026-01-14\n", "row 3: the animal's number is missing"),
        ("animal,calving\n7,12\n", "row 2: calving '12' is not between"),
        ('{"member": [{"animal": 3}]}', "not a JSON collection of ICAR ADE events"),
        ("animal,steps\n7,100\n", "has no column with animal data"),
    ],
)
def test_invalid_row_raises_error_with_row_number(read_list, text, expected_error):
    with pytest.raises(UserError, match=f"herd.csv.*{expected_error}"):
        read_list(text)


@pytest.mark.parametrize(
    ("fields", "expected_kind"),
    [
        ({"liveProgeny": 13}, "farrowing"),
        ({"totalProgeny": "13"}, "farrowing"),
        ({"progenyDetails": [{"specie": "Pig"}]}, "farrowing"),
        ({"liveProgeny": 2}, "calving"),
    ],
)
def test_icar_parturition_follows_species_of_file(read_list, fields, expected_kind):
    member = {
        "resourceType": "icarReproParturitionEventResource",
        "eventDateTime": "2026-03-02T09:00:00Z",
    }
    members = [{**member, "animal": {"id": "7"}, **fields}, {**member, "animal": {"id": "8"}}]
    assert [e.kind for e in read_list(json.dumps(members)).command.events] == [expected_kind] * 2


@pytest.mark.parametrize(
    ("text", "expected_kinds"),
    [
        ("Cerda,Fecha parto,Fecha destete\n7,14/01/2026,14/02/2026\n", ["farrowing", "weaning"]),
        (
            "Cerda,Evento,Fecha\n7,Parto,14/01/2026\n7,Destete,14/02/2026\n",
            ["farrowing", "weaning"],
        ),
        ("Cow,Calved,Weaned\n7,14/01/2026,14/05/2026\n", ["calving"]),
        ("Stall Nr,Sau,Abferkeldatum\n1,7,14.01.2026\n", ["farrowing"]),
    ],
)
def test_headings_settle_species(read_list, text, expected_kinds):
    events = read_list(text).command.events
    assert [(e.animal, e.kind) for e in events] == [("7", kind) for kind in expected_kinds]


def test_section_titles_are_dropped_and_names_like_totals_are_not(read_list):
    text = "Cow,Calved\nPen 1,\nSuma,2026-01-14\nPage 1 of 2,\nPen 2,\n8,\nTotal,2\n"
    assert {event.animal for event in read_list(text).command.undated} == {"Suma", "8"}


def test_row_numbers_beside_another_id_name_the_option(read_list):
    text = "No,Ear tag,Calved\n1,UK123,2026-01-14\n2,UK124,2026-01-15\n"
    with pytest.raises(UserError, match="--column 'animal=Ear tag'"):
        read_list(text)
    assert read_list(text, columns={"animal": "No"}).command.events[0].animal == "1"
