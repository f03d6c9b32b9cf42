//! Workbooks and Parquet files, written by other libraries from our own questions.

use crate::formats::TOML;
use crate::util::*;

const WORKBOOK: &[u8] = include_bytes!("../fixtures/workbook.xlsx");

#[test]
fn a_workbook_gives_its_cells_as_typed_from_every_sheet_of_tasks() {
    let mut suite = load("w.xlsx", WORKBOOK);
    let formatted = pi_eval_suite::Suite { tasks: suite.tasks.split_off(3), ..Default::default() };
    assert_eq!(suite.fingerprint(), load("s.toml", TOML).fingerprint());
    assert_eq!((&*suite.tasks[0].file, suite.tasks[0].line), ("w.xlsx[Tasks]", 4));
    assert_eq!(
        (checks(&suite.warnings), suite.warnings[0].file.as_deref().unwrap()),
        (vec!["skipped"], "w.xlsx[Notes]")
    );
    assert_eq!(
        keys(&formatted),
        ["007", "1.10", "2.675", "15%", "0.3", "2024-02-29", "09:30", "true", "42"]
    );
}

#[test]
fn a_damaged_workbook_is_refused() {
    assert_says(&refusal("w.xlsx", &WORKBOOK[..WORKBOOK.len() / 2]), "cannot read it as xlsx");
}

#[test]
#[cfg(feature = "parquet")]
fn parquet_gives_nested_columns_under_each_common_codec() {
    let files: [&[u8]; 3] = [
        include_bytes!("../fixtures/choices-snappy.parquet"),
        include_bytes!("../fixtures/choices-zstd.parquet"),
        include_bytes!("../fixtures/choices-gzip.parquet"),
    ];
    for bytes in files {
        let suite = load("p.parquet", bytes);
        assert_eq!(keys(&suite), ["B", "C"]);
        assert!(suite.tasks[1].prompt().starts_with("Wet?\n\nA. sand\nB. ash\nC. rain"));
        assert_eq!(
            serde_json::json!(suite.tasks[0].meta),
            serde_json::json!({"source": {"page": 3}, "weight": 0.1})
        );
        assert_says(&refusal("p.parquet", &bytes[..bytes.len() - 9]), "cannot read it as Parquet");
    }
}

/// The fuzzer made this file from one of the others.
#[test]
#[cfg(feature = "parquet")]
fn a_file_on_which_the_parquet_library_panics_is_refused() {
    assert_says(
        &refusal("p.parquet", include_bytes!("../fixtures/damaged.parquet")),
        "it is damaged",
    );
}
