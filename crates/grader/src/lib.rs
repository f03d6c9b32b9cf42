//! Graders: a [`Spec`] and a reply give a [`Grade`], what was extracted, and why. No model judges
//! anything.
//!
//! ```
//! use pi_eval_grader::{Grader, Response, Spec};
//!
//! let mut spec = Spec::default();
//! spec.set("grader", "number".into())?;
//! spec.set("expected", "52.33".into())?;
//! let grade = Grader::new(spec)?.grade(&Response::text("48.45 plus tax is **$52.33**."))?;
//! assert!(grade.passed);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod answer;
mod catalog;
mod checks;
mod classes;
mod code;
mod cues;
pub mod exact;
mod grader;
mod layout;
mod lexicon;
mod math;
mod overlap;
mod plain;
mod program;
mod question;
mod reasoning;
mod response;
mod spec;
mod stance;
mod weigh;

pub use catalog::{FIELDS, Field, FieldKind, GRADERS, GraderInfo};
pub use classes::Classes;
pub use code::code_in;
pub use grader::Grader;
pub use pi_eval_core::{Grade, GraderError, ToolCall};
pub use program::{Allowance, CommandRunner, Oracle, OracleSettings, Program, PythonTrial};
pub use reasoning::visible;
pub use response::{Example, Examples, Response};
pub use spec::{Spec, SpecError, takes_a_structured_key};
pub use weigh::{Candidate, Explanation, Place};
