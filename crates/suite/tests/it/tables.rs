//! Tables as people save them.

use pi_eval_suite::validate;
use serde_json::json;

use crate::util::*;

const CLEAN: &str =
    "id,prompt,grader,expected\na,\"One, two?\",number,52.33\nb,Three?,number,1234.5\n";

#[test]
fn everyday_variants_give_the_clean_result() {
    let clean = load("s.csv", CLEAN).fingerprint();
    for text in [
        "Quiz\nQuestion,see below\n\nTask ID,Question,Grader,Expected Answer\na,\"One, two?\",number,52.33\n,,,\n \nb,Three?,number,1234.5",
        "```\n| id | prompt | grader | expected |\n|:--|---|---|--:|\n| a | One, two? | number | 52.33 |\n| b | Three? | number | 1234.5 |\n```",
        "sep=;\nid;input;grader;target\na;One, two?;number;52,33\nb;Three?;number;1.234,5\n",
        "id;input;grader;target\ra;One, two?;number;52,33\rb;Three?;number;1\u{a0}234,5\r",
        "id, prompt, grader, expected\na, \"One, two?\", number, 52.33 \nb, Three?, number, 1234.5\n",
        ",ID,PROMPT,GRADER,expectedOutput,\n0,a,\"One, two?\",NUMBER,\"52,33\",\n1,b,Three?,number,1234.5,\n",
        "id\tprompt\tgrader\texpected\n---\t---\t---\t---\na\tOne, two?\tnumber\t52.33\nid\tprompt\tgrader\texpected\nb\tThree?\tnumber\t1234.5",
    ] {
        assert_eq!(load("s.csv", text).fingerprint(), clean, "{text}");
    }
}

#[test]
fn a_number_that_reads_two_ways_is_settled_by_its_neighbours_or_refused() {
    let with = |first: &str, second: &str| {
        format!("prompt;grader;expected\np;number;{first}\nq;number;{second}")
    };
    assert_eq!(keys(&load("s.csv", with("1,234", "0,5"))), ["1.234", "0.5"]);
    assert_eq!(keys(&load("s.csv", with("1,234", "0.5"))), ["1,234", "0.5"]);
    assert_says(
        &refusal("s.csv", with("1,234", "5")),
        "s.csv:2: error[ambiguous]: in this file `1,234` could be 1234 or 1.234",
    );
    assert_says(&refusal("s.csv", with("0,5", "1.234")), "s.csv:3: error[ambiguous]");
    assert_eq!(keys(&load("s.csv", "prompt;grader;expected\np;exact;1,5")), ["1,5"]);
}

#[test]
fn a_row_that_splits_wrongly_is_refused() {
    assert_says(
        &refusal("s.csv", "prompt,expected\nOne, two?,3\n"),
        "s.csv:2: error[syntax]: this row has more cells",
    );
    assert_says(
        &refusal("s.csv", "expected,prompt\n1,ok\n2,\"open\n3,swallowed\n"),
        "s.csv:3: error[syntax]: a cell opens",
    );
    assert_says(
        &refusal("s.csv", "expected,prompt\n2,\"open\n3,\"closed\"\n"),
        "s.csv:2: error[syntax]: a cell opens",
    );
    assert_eq!(
        load("s.tsv", "prompt\texpected\n\"Up\" has how many letters?\t2").tasks[0].prompt(),
        "\"Up\" has how many letters?"
    );
}

#[test]
fn doubtful_columns_are_refused_or_pointed_out() {
    assert_says(&refusal("s.csv", "frage,antwort\np,1"), "the first row is `frage`, `antwort`");
    assert_says(
        &refusal("s.csv", "prompt,expected,expected\np,1,2"),
        "two columns are headed `expected`",
    );
    assert_says(
        &refusal("s.csv", "input,question,answer\np,q,1"),
        "`input`, `question` could each be the `prompt`",
    );
    assert_says(
        &refusal("s.csv", "prompt,grader,expected\np,exact,#DIV/0!"),
        "spreadsheet error #DIV/0!",
    );
    let suite =
        load_with("s.csv", "passage,question,answer,tolerence\ntext,q,1,0.1", &graded_by("number"));
    assert_eq!(checks(&validate(&suite)), ["column", "inferred-context"]);
}

#[test]
fn rows_that_may_be_data_are_never_skipped_silently() {
    let suite = load_with(
        "s.csv",
        "Sorted?,1\nprompt,expected\nTotal,2\nq,3\nTotal:,6",
        &graded_by("number"),
    );
    assert_eq!(
        (keys(&suite), checks(&suite.warnings)),
        (vec!["2", "3"], vec!["skipped", "skipped"])
    );
}

#[test]
fn a_cell_that_may_be_a_list_is_not_guessed_at() {
    let table = |cell| format!("prompt\tgrader\tallowed\np\tone_of\t{cell}");
    assert_says(&refusal("s.tsv", table("yes, y")), "could be one item or several");
    assert_says(&refusal("s.tsv", table("[007, 1/2]")), "cannot be read as one");
    assert_says(&refusal("s.tsv", table("yes;y")), "could be one item or several");
    assert_eq!(
        json!(load("s.tsv", table("1,000")).tasks[0].grader.spec())["allowed"],
        json!(["1,000"])
    );
    assert_says(&refusal("s.tsv", "prompt\tgrader\tanswer\np\tnumber\t1.5,2"), "1.5,2");
}

#[test]
fn a_key_that_the_grader_ignores_is_pointed_out() {
    assert_eq!(
        checks(&load_with("s.csv", "prompt,answer\np,x", &graded_by("must_refuse")).warnings),
        ["column"]
    );
}

#[test]
fn an_empty_key_never_falls_back_on_another_column() {
    assert_says(&refusal("s.csv", "prompt,answer,label\np,1,7\nq,,7"), "s.csv:3: error[grader]");
}

#[test]
fn other_columns_go_to_meta_and_ids_come_from_prompts() {
    let text = "question,answer,Source,shelf\nWhat is 2+2?,4,book,sql\nWhat is 2+3?,5,,\nWhat is 2+3?,6,,\nWhat is 2+2?,4,book,sql";
    let suite = load_with("s.csv", text, &graded_by("number"));
    assert_eq!(json!(suite.tasks[0].meta), json!({"Source": "book", "shelf": "sql"}));
    assert!(suite.tasks[0].id.starts_with("what-is-2-2-"));
    assert_eq!(suite.tasks[2].id, format!("{}-2", suite.tasks[1].id));
    assert_eq!(checks(&validate(&suite)), ["duplicate-prompt", "duplicate-task"]);
    assert_eq!(
        load("s.csv", "question,answer\nNew?,1\nWhat is 2+2?,4").tasks[1].id,
        suite.tasks[0].id
    );
}

#[test]
fn the_grader_option_fills_only_empty_cells() {
    let text = "prompt,grader,expected\np,,1\nq,one_of,\"['a, b', 'c']\"\nr,contains,x|y";
    let specs: Vec<_> = load_with("s.csv", text, &graded_by("exact"))
        .tasks
        .iter()
        .map(|task| json!(task.grader.spec()))
        .collect();
    assert_eq!(specs[0], json!({"grader": "exact", "expected": "1"}));
    assert_eq!(specs[1], json!({"grader": "one_of", "allowed": ["a, b", "c"]}));
    assert_eq!(specs[2], json!({"grader": "contains", "needles": ["x", "y"]}));
    assert_says(&refusal("s.csv", text), "s.csv:2: error[grader]");
    assert_says(
        &try_load("s.csv", text, &graded_by("exatc")).unwrap_err().to_string(),
        "--grader: error[grader]",
    );
}

#[test]
fn a_grader_is_inferred_only_beyond_doubt_and_never_silently() {
    let table = |keys: &[&str]| {
        keys.iter().fold("prompt\tanswer".to_owned(), |text, key| format!("{text}\nq{key}\t{key}"))
    };
    for (keys, inferred) in [
        (&["4", "-0.5", "$1,200.50"][..], "number"),
        (&["Yes", "no"], "exact"),
        (&["4", "Paris"], "exact"),
    ] {
        let suite = load("s.tsv", table(keys));
        assert_eq!((grader(&suite), checks(&suite.warnings)), (inferred, vec!["inferred-grader"]));
    }
    for keys in [&["007"][..], &["1,2"], &["1.2.3"], &["3/4"], &["A", "C"]] {
        assert_says(&refusal("s.tsv", table(keys)), "pass --grader");
    }
}

#[test]
fn templates_draw_on_columns() {
    let prompt = |name, text, template| {
        load_with(name, text, &templated(template)).tasks[0].prompt().to_owned()
    };
    let table = "First Term,b,answer\n2,{b},5";
    assert_eq!(
        prompt("s.csv", table, r"{First Term} + {b}? Use \boxed{}."),
        r"2 + {b}? Use \boxed{}."
    );
    assert_eq!(prompt("s.csv", table, r"{{ first_term }} in \text{cm}"), r"2 in \text{cm}");
    assert_eq!(
        prompt(
            "s.jsonl",
            r#"{"doc": {"lines": ["x", "y"]}, "question": "q", "answer": 1}"#,
            "{doc.lines} {prompt}"
        ),
        "x\ny q"
    );
    assert_eq!(prompt("s.csv", table, r"{First Term}\n\nnext \neq"), "2\n\nnext \\neq");
    let refused =
        |template| try_load("s.csv", table, &templated(template)).unwrap_err().to_string();
    assert_says(&refused("{Frist Term}"), "did you mean `First Term`?");
    assert_says(&refused("no columns"), "the template names no column");
    assert_eq!(
        checks(&load_with("s.csv", table, &templated("{b} {answer}")).warnings)[0],
        "template"
    );
}
