//! A column that may be part of the question is used or refused, whatever it is called.

use serde_json::{Value, json};

use crate::support::Scratch;
use crate::table;

const PASSAGE: &str = "The ferry leaves at nine from the north pier.";
/// The smallest file that passes for a PNG picture.
const PICTURE: &str = "data:image/png;base64,iVBORw0KGgo=";

fn row(more: Value) -> Value {
    let mut row = json!({"question": "When does it leave?", "answer": "nine"});
    row.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    row
}

#[test]
fn each_kind_of_doubt_refuses_the_file_and_names_the_column() {
    let nouns = ["goose", "mouse", "child", "foot", "tooth", "ox"];
    let cases = [
        (json!([row(json!({"blurb": PASSAGE}))]), "`blurb`, which holds text"),
        (json!([row(json!({"source": PASSAGE}))]), "`source`, which holds text"),
        (
            json!([row(json!({"材料": "渡轮九点从北码头出发然后开往对岸的城市"}))]),
            "`材料`, which holds text",
        ),
        (json!([row(json!({"hint": "tide"}))]), "`hint`, which holds text"),
        (json!([row(json!({"contexts": [PASSAGE]}))]), "`contexts`, which holds lists"),
        (json!([row(json!({"fine_too": ["9"]}))]), "`fine_too`, which holds lists"),
        (json!([row(json!({"scan": "a/1.JPG"}))]), "`scan`, which holds pictures"),
        (json!([row(json!({"clip": "1.wav"}))]), "`clip`, which names files"),
        (json!([row(json!({"file_name": "times.xlsx"}))]), "`file_name`, which names files"),
        (
            json!([row(json!({"answer": "B", "pick_a": 8, "pick_b": 9}))]),
            "`pick_a`, which may be an option",
        ),
        (
            json!([{"question": "When?", "answers": ["8", "9"], "label": 1}]),
            "`label`, which may say which",
        ),
        (json!([row(json!({"choice_answer": "B"}))]), "`choice_answer`"),
        (
            json!([row(json!({"answer_2": "9:00"}))]),
            "`answer_2`, which may hold another right answer",
        ),
        (
            json!([row(json!({"question": "Solve the equation.", "equation": "x - 9 = 0"}))]),
            "`equation`, which is mentioned",
        ),
        (
            json!([row(json!({"question": "Spell the title.", "title": "9"}))]),
            "`title`, which is mentioned",
        ),
        (
            json!([row(json!({"input": "x", "question": null, "code": "def f(x): return 9"}))]),
            "`code`",
        ),
        (json!([row(json!({"target_lang": "de"}))]), "`target_lang`, which holds text"),
        (
            json!([row(json!({"topic": "ferry"})), row(json!({"topic": "bus", "answer": "ten"}))]),
            "`topic`, which differs",
        ),
        (
            json!([
                row(json!({"ticker": "ACME"})),
                row(json!({"question": "Why?", "ticker": "OARS"}))
            ]),
            "`ticker`, which may say what the question is about",
        ),
        (json!([row(json!({"choice_answer": "A"}))]), "`choice_answer`, which may hold another"),
        (json!([row(json!({"answer": "2", "candidates": ["x", "y"]}))]), "options=candidates"),
        (json!([row(json!({"label": 0}))]), "`label`, which may be the key"),
        (
            json!([row(json!({"answer": "no", "response": "At ten"}))]),
            "`response`, which holds text",
        ),
        (json!([row(json!({"question": "Double {n}.", "n": 4}))]), "`n`, which is mentioned"),
        (
            json!([row(json!({"question": "Spell the numeral.", "numeral": 9}))]),
            "`numeral`, which is mentioned",
        ),
        (
            json!([row(json!({"day": 1})), row(json!({"day": 2, "answer": "ten"}))]),
            "`day`, which differs",
        ),
        (
            Value::from_iter(nouns.map(|noun| row(json!({"noun": noun})))),
            "`noun`, which holds text",
        ),
        (json!([row(json!({"question": {"stem": "When?", "para": PASSAGE}}))]), "`question.para`"),
        (json!({"preamble": PASSAGE, "rows": [row(json!({}))]}), "`preamble`, which holds text"),
        (
            json!([row(
                json!({"question": "When does the ferry leave port?", "text": "Q: When does the ferry leave port? A: nine"})
            )]),
            "`text`",
        ),
        (
            json!([{"input": [{"role": "user", "content": "When?"}], "choices": ["8", "9"], "answer": "B"}]),
            "does not show the options",
        ),
    ];
    for (rows, reason) in cases {
        table(rows).run("validate s.json").exits(2).says("unused-column").says(reason);
    }
}

#[test]
fn labels_remarks_and_working_are_no_reason_to_refuse() {
    let data = json!({
        "difficulty": "very hard", "source": "timetable.pdf", "tags": ["boats", "time"], "created_at": "2026-01-05",
        "notes": "Added after a complaint about the timetable.", "explanation": PASSAGE, "weight": 2, "region": "north",
        "url": "https://example.com/ferry", "question_type": "when", "num_choices": 0, "response": "It leaves at ten.",
        "verb": "leave", "model_answer": "ten", "solution_image": "a.png",
    });
    assert_eq!(table(json!([row(data)])).tasks_of("s.json")[0].1, "When does it leave?");
}

#[test]
fn a_passage_needs_no_heading_to_be_missed() {
    let scratch = Scratch::new();
    scratch.write("s.csv", &format!(",,question,answer\n0,{PASSAGE},When?,nine\n"));
    scratch.run("validate s.csv").exits(2).says("`column_2`, which holds text");
    assert_eq!(
        scratch.tasks_of("s.csv --column context=column_2")[0].1,
        format!("{PASSAGE}\n\nWhen?")
    );
}

#[test]
fn each_remedy_settles_it() {
    let scratch = table(json!([row(json!({"blurb": PASSAGE}))]));
    scratch.run("validate s.json").exits(2).matches("unused_column");
    let shown = format!("{PASSAGE}\n\nWhen does it leave?");
    assert_eq!(scratch.tasks_of("s.json --column context=blurb")[0].1, shown);
    assert_eq!(scratch.tasks_of(r"s.json --template {blurb}\n\n{question}")[0].1, shown);
    assert_eq!(scratch.tasks_of("s.json --column meta=Blurb")[0].1, "When does it leave?");
    scratch.write("s.toml", "include = 's.json'\ndefaults.columns = { context = 'blurb' }");
    assert_eq!(scratch.tasks_of("s.toml")[0].1, shown);
    scratch.run("validate s.json --column context=blub").exits(2).says("did you mean `blurb`?");
    scratch.run("validate s.json --column contxt=blurb").exits(2).says("did you mean `context`?");
    scratch.run("validate starter --column meta=blurb").exits(2).says("no table for --column");
}

#[test]
fn the_suggested_template_leaves_nothing_out() {
    let scratch = table(json!([row(json!({"passage": PASSAGE, "hint": "tide", "word": "sail"}))]));
    scratch.run("validate s.json").exits(2).says(r"'{passage}\n\n{hint}\n\n{word}\n\n{question}'");
    let scratch =
        table(json!([{"statement": "It sails.", "evidence": PASSAGE, "idx": 3, "label": "yes"}]));
    scratch.run("validate s.json").exits(2).says(r"--template '{evidence}\n\n{statement}'");
}

#[test]
fn the_suggested_template_has_tables_and_no_working() {
    let scratch = table(json!([row(json!({"table": PASSAGE, "gold_page": [4, 5]}))]));
    let ran = scratch.run("validate s.json").exits(2);
    ran.says(r"'{table}\n\n{question}'").says("(`gold_page` may give the answer away)");
    let cells =
        json!({"table_names": ["pier"], "table_values": [["9"]], "steps": PASSAGE, "answer": 9});
    let ran = table(json!([cells])).run("validate s.json").exits(2);
    ran.says(r"'{table_names}\n\n{table_values}' (`steps` may give");
}

#[test]
fn rows_are_found_in_the_same_place_whatever_the_flags() {
    let by_id = json!({"7": row(json!({"table": PASSAGE})), "9": row(json!({"table": "None."}))});
    assert_eq!(table(by_id).tasks_of("s.json --column context=table")[0].0, "7");
    let nested = json!([{"paragraphs": [{"text": PASSAGE}], "questions": [row(json!({}))]}]);
    let tasks = table(nested).tasks_of("s.json --template {paragraphs.text}{question}");
    assert_eq!(tasks[0].1, format!("{PASSAGE}When does it leave?"));
}

#[test]
fn columns_that_hold_the_key_among_others_are_options_even_beside_a_template() {
    for (cells, remedy) in [
        (json!({"picks": ["nine", "ten"]}), "--column options=picks"),
        (json!({"pa": "nine", "pb": "ten"}), "--column options=pa --column options=pb"),
    ] {
        let scratch = table(json!([row(cells)]));
        scratch.run("validate s.json").exits(2).says(remedy);
        scratch.run("validate s.json --template {question}").exits(2).says(remedy);
        assert!(scratch.tasks_of(&format!("s.json {remedy}"))[0].1.contains("A. nine\nB. ten"));
    }
}

#[test]
fn columns_can_be_named_whatever_their_headings() {
    let scratch = Scratch::new();
    scratch.write("s.csv", "Quiz\nNr;Frage;Eins;Zwei;Lösung\n7;Heiß?;Eis;Feuer;B\n");
    let flags = "s.csv --column id=Nr --column prompt=Frage --column options=Eins --column options=Zwei --column expected=Lösung";
    let asked = "Heiß?\n\nA. Eis\nB. Feuer\n\nAnswer with the letter of the correct option.";
    assert_eq!(scratch.tasks_of(flags), [("7".to_owned(), asked.to_owned())]);
    assert_eq!(scratch.grades(flags, &["7".into()], &[json!("Feuer")]), [true]);
}

#[test]
fn a_column_that_a_config_places_is_left_to_it() {
    let scratch =
        table(json!([row(json!({"context": PASSAGE, "blurb": "Mind the gap at the pier."}))]));
    scratch.write("pi-eval.toml", "suite = 's.json'");
    scratch.config(
        "open",
        "backend = 'command'\ncommand = ['cat']\ntemplate = '{context} {blurb} {prompt}'",
    );
    scratch.config("plain", "backend = 'command'\ncommand = ['cat']");
    scratch.run("compare plain open").exits(2).says("`context` would not be shown");
    scratch.config("closed", "extends = 'plain'\ntemplate = '{prompt}'");
    let sent = scratch.run("run closed --reps 1 --format jsonl").exits(0).json();
    assert_eq!(sent["reply"], "When does it leave?");
    let sent = scratch.run("run open --reps 1 --format jsonl").exits(0).json();
    assert_eq!(sent["reply"].as_str().unwrap().matches(PASSAGE).count(), 1);
}

#[test]
fn a_picture_in_a_column_is_a_picture_of_the_task() {
    for (cells, flags) in [
        (json!({"image": PICTURE}), ""),
        (json!({"image_1": "iVBORw0KGgo=", "image_2": null}), ""),
        (json!({"Picture": {"bytes": PICTURE, "path": null}}), ""),
        (json!({"scan": [PICTURE]}), "--column images=scan"),
    ] {
        let fingerprint = |rows, flags| {
            table(rows).json(&format!("validate s.json {flags}"), 0)["fingerprint"].clone()
        };
        let written = json!([{"prompt": "When does it leave?", "grader": "exact", "expected": "nine", "images": PICTURE}]);
        assert_eq!(fingerprint(json!([row(cells)]), flags), fingerprint(written, ""));
    }
}

#[test]
fn a_config_may_name_the_column_of_categories() {
    let scratch = table(json!([row(json!({"subject": "travel"}))]));
    scratch.write(
        "a.toml",
        "backend = 'command'\ncommand = ['cat']\ntemplate = '{subject}: {prompt}'",
    );
    let sent = scratch.run("run a.toml --suite s.json --reps 1 --format jsonl").exits(0).json();
    assert_eq!(sent["reply"], "travel: When does it leave?");
    assert_eq!(sent["category"], "travel");
}

#[test]
fn a_later_turn_a_title_and_a_weight_are_not_passed_over() {
    let validate = |cells| table(json!([row(cells)])).run("validate s.json");
    validate(json!({"follow_up": "Why?"})).exits(2).says("--column followups=follow_up");
    validate(json!({"table": "9 | 10", "table_title": "Hours"})).exits(2).says("`table_title`");
    validate(json!({"weight": 3})).exits(0).says("`weight` has no effect");
}

#[test]
fn a_suggested_template_leaves_out_what_gives_the_answer_away() {
    let cells = json!({"content": PASSAGE, "answer": "nine"});
    for (heading, cell) in [
        ("aliases", json!(["9"])),
        ("candidates", json!(["eight", "nine"])),
        ("summary", json!("It leaves early in the day.")),
        ("answer_toks", json!(["n i n e s"])),
    ] {
        let mut row = cells.clone();
        row[heading] = cell;
        table(json!([row])).run("validate s.json").exits(2).says("--template '{content}'");
    }
    table(json!([{"talk": PASSAGE, "gist": "At nine."}]))
        .run("validate s.json --column expected=gist --grader f1 --template {talk}{gist}")
        .says("shows the model the key, in `gist`");
}

#[test]
fn the_one_list_of_questions_in_a_file_is_its_rows() {
    let rows = json!([row(json!({})), row(json!({"question": "And on Sundays?"}))]);
    assert_eq!(table(json!({"year": 2020, "example": rows})).tasks_of("s.json").len(), 2);
    table(json!({"name": "ferries", "taks": rows})).run("validate s.json").exits(2).says("`tasks`");
}

#[test]
fn a_word_for_no_picture_is_no_path() {
    let row = |n, picture| json!({"question": format!("{n}+1?"), "answer": 2, "picture": picture});
    let rows = json!([row(1, "NONE"), row(2, "n/a"), row(3, PICTURE)]);
    table(rows).run("validate s.json").exits(0).says("3 tasks");
    table(json!([row(1, "none.png")])).run("validate s.json").says("there is no such file");
}
