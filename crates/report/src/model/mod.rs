//! What commands find. The field names are those of the JSON format.

mod audit;
mod breakdown;
mod compare;
mod detail;
mod gate;
mod history;
mod lines;
mod plan;
mod run;
mod side;
mod simple;
mod uses;

pub use audit::{AuditReport, MissedKey, SuspectKey, Wavering};
pub use breakdown::{Classification, Disagreement, FieldScore, LabelReport, LabelScore};
pub use compare::{Category, CompareReport, Flip, Lean, Measure, Pair, Ranked};
pub use detail::{Attempt, Graded, Posed, Said, TaskDetail};
pub use gate::GateOutcome;
pub use history::{HistoryReport, NewFailure, PastRun, Step};
pub use lines::{Heads, Line, LineWriter, Lines, Shelf};
pub use plan::{Advice, PlanReport, Size};
pub use run::{NoiseReport, RunReport, ShardGrades, ShardReport};
pub use side::{ChosenTasks, Collection, SideSummary, SuiteSummary, ToolErrors};
pub use simple::{
    CheckReport, DryRun, DryRunSide, ExplainedCheck, Failure, MergeReport, PreflightReport,
    RunList, RunSummary, ShownReplies, ValidateReport, Weighed, Written,
};
pub use uses::UseShare;
