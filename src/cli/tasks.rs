//! `tasks`.

use std::path::{Path, PathBuf};

use pi_eval::Error;
use pi_eval::import::{Made, Making, from_commits};
use pi_eval::report::words::count;
use pi_eval::report::{Page, Report, Status};
use serde::Serialize;

use crate::output::{Output, tell};

#[derive(Debug, clap::Subcommand)]
pub enum Tasks {
    /// Make a proven workspace task of each commit whose tests fail before it and pass after it
    #[command(after_help = "\
Examples:
  pi-eval tasks from-commits HEAD~100..HEAD --test 'pytest {tests}' --out tasks
  pi-eval tasks from-commits v2.0..main --test 'npm test' --setup 'npm ci'")]
    FromCommits {
        /// The commits, as `git log` takes them
        range: String,
        /// The shell command that runs the tests; {tests} is the test files that a commit changes
        #[arg(long, value_name = "COMMAND")]
        test: String,
        /// The folder to write; it must be empty or not exist
        #[arg(long, value_name = "DIR", default_value = "tasks")]
        out: PathBuf,
        #[command(flatten)]
        project: ProjectArgs,
    },
}

#[derive(Debug, clap::Args)]
pub struct ProjectArgs {
    /// The git repository that the tasks start from [default: this one, or what a row names]
    #[arg(long, value_name = "DIR")]
    repo: Option<PathBuf>,
    /// The shell command that prepares each workspace [default: none, or else a guess]
    #[arg(long, value_name = "COMMAND")]
    setup: Option<String>,
}

impl ProjectArgs {
    pub fn making<'a>(&'a self, out: Option<&'a Path>) -> Making<'a> {
        Making { out, repo: self.repo.as_deref(), setup: self.setup.as_deref(), progress: &tell }
    }

    pub fn is_given(&self) -> bool {
        self.repo.is_some() || self.setup.is_some()
    }
}

pub fn dispatch(step: &Tasks, output: &Output) -> Result<Status, Error> {
    let Tasks::FromCommits { range, test, out, project } = step;
    Ok(output.print(&MadeReport(from_commits(range, test, project.making(Some(out)))?)))
}

#[derive(Serialize)]
pub struct MadeReport(pub Made);

impl Report for MadeReport {
    fn page(&self) -> Page {
        let Made { file, source, read, tasks, skipped } = &self.0;
        let mut page = Page::default();
        page.line(format!(
            "Wrote {file}: {} from {}",
            count(tasks.len(), "task"),
            count(*read, source)
        ));
        page.whole_section("Skipped", &[], skipped, |it| vec![it.what.clone(), it.why.clone()]);
        page.gap();
        page.line(match *source {
            "commit" => format!("Next: edit each prompt in {file}. A commit's message often tells the fix, and not the names that the tests need"),
            _ => format!("Next: pi-eval run CONFIG --suite {file}"),
        });
        page
    }
}
