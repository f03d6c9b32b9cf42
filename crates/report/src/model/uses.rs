//! Whether skills and MCP tools were used.

use pi_eval_core::Aid;
use serde::Serialize;

/// How many of a side's graded replies invoked one skill or MCP tool.
#[derive(Debug, Clone, Serialize)]
pub struct UseShare {
    /// Which of the two it is.
    pub kind: Aid,
    /// A skill's name, or `server.tool`.
    pub name: String,
    /// The replies that invoked it.
    pub used: usize,
    /// The replies that had it.
    pub replies: usize,
}
