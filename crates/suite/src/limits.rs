//! The limits on input. Past one, loading or evaluation stops with a message that names it.

pub use pi_eval_core::file::MAX_FILE_BYTES;

/// The tasks in one suite, and the rows in one file.
pub const MAX_TASKS: usize = 5_000_000;
/// The files and folders read for one suite.
pub const MAX_FILES: usize = 100_000;
/// The nesting of lists and maps in a file, and of includes and folders.
pub const MAX_DEPTH: usize = 64;
/// The columns of a table.
pub const MAX_COLUMNS: usize = 1_000;
/// The rows in which a table's headings are sought.
pub const MAX_TITLE_ROWS: usize = 30;
/// The memory that YAML aliases may expand to, in one file.
pub const MAX_ALIAS_BYTES: usize = 64 << 20;
/// The highest `max_turns`.
pub const MAX_TURNS: u32 = 1_000;
/// The length of an expression.
pub const MAX_EXPRESSION_BYTES: usize = 20_000;
/// The nesting of an expression.
pub const MAX_EXPRESSION_DEPTH: usize = 40;
/// The work of one evaluation. A step is about one small value made.
pub const MAX_EXPRESSION_STEPS: usize = 2_000_000;
/// The size of a numerator or a denominator: about 4,900 digits.
pub const MAX_NUMBER_BITS: u64 = 16_384;

pub(crate) fn too_deep() -> pi_eval_core::Diagnostic {
    let message = format!("this nests more than {MAX_DEPTH} deep");
    pi_eval_core::Diagnostic::new("limit", message, "flatten it")
}
