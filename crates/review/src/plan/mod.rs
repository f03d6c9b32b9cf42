//! Plans: a checklist on its own branch, reviewed once, whose items go through the loop in turn.

pub mod checklist;
mod label;
mod outline;
mod spec;

use std::io::Write;
use std::path::Path;

use pi_eval_core::Error;
use pi_eval_core::file::{read_text, replace_file};
use pi_eval_report::Page;
use serde::{Deserialize, Serialize};

use self::checklist::Item;
pub(crate) use self::spec::Spec;
use crate::change::FileChange;
use crate::finding::{Finding, Response, Standing};
use crate::sealed::unwritable;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub title: String,
    pub branch: String,
    /// The checklist, from the top of the working tree.
    pub file: String,
    pub spec: String,
    pub items: Vec<Item>,
    pub findings: Vec<Finding>,
    /// The item that the loop is about.
    pub current: Option<usize>,
    /// Whether the git gate was on at the latest `review run`.
    pub is_gated: bool,
}

impl Plan {
    pub fn has_begun(&self) -> bool {
        self.current.is_some()
    }

    pub fn is_done(&self) -> bool {
        self.items.iter().all(|item| item.done)
    }

    /// Whether this is the change to the plan's own file.
    pub fn is_checklist(&self, file: &FileChange) -> bool {
        file.paths == [self.file.as_str()]
    }

    /// Accepts or rejects a finding about the checklist, and says what comes next.
    pub fn respond(&mut self, id: &str, response: Response) -> Result<String, Error> {
        let ids = Vec::from_iter(self.findings.iter().map(|it| it.entry.id.clone())).join(", ");
        let finding = self.findings.iter_mut().find(|it| it.entry.id.eq_ignore_ascii_case(id));
        let finding = finding.ok_or_else(|| {
            let remedy =
                if ids.is_empty() { "it has none".into() } else { format!("use one of: {ids}") };
            Error::usage(format!("the plan has no finding {id}"), remedy)
        })?;
        let (standing, verb) = match response {
            Response::Fixed(_) => (Standing::Fixed, "accepted"),
            Response::Rejected(_) => (Standing::Rejected, "rejected"),
        };
        (finding.standing, finding.response) = (standing, Some(response));
        Ok(match self.open_ids() {
            open if open.is_empty() => {
                format!("{id} is {verb}. `pi-eval review run` starts the work.")
            }
            open => format!("{id} is {verb}. Still to answer: {open}"),
        })
    }

    pub fn open_ids(&self) -> String {
        let open = self.findings.iter().filter(|finding| finding.standing == Standing::Open);
        Vec::from_iter(open.map(|finding| finding.entry.id.as_str())).join(", ")
    }

    pub fn show(&self, page: &mut Page) {
        page.title(format!("{} on the branch {}", self.file, self.branch));
        let mark = |item: &Item| if item.done { 'x' } else { ' ' };
        page.lines(self.items.iter().map(|item| format!("  [{}] {}", mark(item), item.title())));
    }

    /// Brings the plan's file in line with its items, and keeps all else that the file says.
    pub fn write(&self, root: &Path) -> Result<(), Error> {
        let path = root.join(&self.file);
        let text = if path.exists() { read_text(&path)? } else { format!("# {}\n", self.title) };
        let is_the_spec = !self.has_begun() && text.trim().replace("\r\n", "\n") == self.spec;
        let text = if is_the_spec { Spec::read(&text).as_checklist(&self.items) } else { text };
        let text = checklist::updated(&text, &self.items);
        replace_file(&path, |file| file.write_all(text.as_bytes()))
            .map_err(unwritable(self.file.as_ref()))
    }
}
