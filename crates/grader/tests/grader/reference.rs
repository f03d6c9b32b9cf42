//! Generates `docs/graders.md`. Run with `UPDATE_GENERATED=1` to rewrite it.

use pi_eval_grader::{FIELDS, FieldKind, GRADERS};

const INTRODUCTION: &str =
    "# Graders

<!-- Generated from crates/grader/src/catalog.rs by `UPDATE_GENERATED=1 cargo test -p pi-eval-grader reference`. -->

A task names a grader and gives its fields. A field that the grader does not use is an error. Every grader first drops
reasoning blocks such as `<think>`. A grader that itself fails gives an error, never a wrong answer.
[How answers are read](answers.md) describes the default scope.

```toml
[[tasks]]
prompt = \"What is 15% of 80? Do not apologise.\"
grader = \"all\"
graders = [
  { grader = \"number\", expected = \"12\" },
  { grader = \"not\", graders = [{ grader = \"contains\", needles = [\"sorry\"] }] },
]
```
";

fn reference() -> String {
    let graders = GRADERS.iter().map(|info| {
        let fields: Vec<String> = info.fields.iter().map(|field| format!("`{field}`")).collect();
        format!("| `{}` | {} | {} |\n", info.name, fields.join(", "), info.doc)
    });
    let fields = FIELDS.iter().map(|field| {
        let kind = match field.kind {
            FieldKind::Text => "text",
            FieldKind::Number => "number",
            FieldKind::Bool => "true or false",
            FieldKind::List => "list of text",
            FieldKind::Json => "JSON",
            FieldKind::Graders => "list of graders",
        };
        format!("| `{}` | {kind} | {} |\n", field.name, field.doc)
    });
    format!(
        "{INTRODUCTION}\n## Graders\n\n| Grader | Fields | Passes when |\n|---|---|---|\n{}\n\
         ## Fields\n\nOne text counts as a list of one. JSON may be given as a string that holds it.\n\n\
         | Field | Kind | Meaning |\n|---|---|---|\n{}",
        graders.collect::<String>(),
        fields.collect::<String>(),
    )
}

#[test]
fn the_reference_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/graders.md");
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(path, reference()).unwrap();
    }
    let written = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(
        written == reference(),
        "docs/graders.md is stale; run this test with UPDATE_GENERATED=1"
    );
}
