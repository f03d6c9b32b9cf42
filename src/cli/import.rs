//! `import`.

use std::path::{Path, PathBuf};

use pi_eval::Error;
use pi_eval::import::{Conversion, convert, from_harness};
use pi_eval::report::words::{count, some_of};
use pi_eval::report::{Page, Report, Status};
use serde::Serialize;

use crate::output::Output;
use crate::tasks::{MadeReport, ProjectArgs};

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  pi-eval import promptfooconfig.yaml\n  pi-eval import promptfooconfig.yaml --prompt 2 --to terse.toml\n  pi-eval import my-skill/evals/evals.json\n  pi-eval import harbor-tasks --to tasks"
)]
pub struct ImportArgs {
    /// A promptfoo config, a skill's evals.json, a folder of Harbor's tasks, or SWE-bench's rows
    #[arg(default_value = "promptfooconfig.yaml")]
    config: PathBuf,
    /// The suite to write, as .toml or .json, or the folder for workspace tasks; it must not exist
    /// [default: suite.toml, or tasks]
    #[arg(long, value_name = "PATH")]
    to: Option<PathBuf>,
    /// Which of the config's prompts to use, from 1
    #[arg(long, value_name = "N", default_value_t = 1)]
    prompt: usize,
    #[command(flatten)]
    project: ProjectArgs,
}

pub fn dispatch(args: &ImportArgs, output: &Output) -> Result<Status, Error> {
    let to = args.to.as_deref();
    if let Some(made) = from_harness(&args.config, args.project.making(to)) {
        return Ok(output.print(&MadeReport(made?)));
    }
    if args.project.is_given() {
        let message =
            format!("{} holds no workspace tasks that can be read", args.config.display());
        return Err(Error::usage(message, "check the file, or leave out --repo and --setup"));
    }
    Ok(output.print(&ImportReport(convert(
        &args.config,
        args.prompt,
        to.unwrap_or(Path::new("suite.toml")),
    )?)))
}

#[derive(Serialize)]
struct ImportReport(Conversion);

impl Report for ImportReport {
    fn page(&self) -> Page {
        let Conversion { file, tests, tasks, left_out, unproven } = &self.0;
        let mut page = Page::default();
        page.line(format!(
            "Wrote {file}: {} from {}",
            count(*tasks, "task"),
            count(*tests, "test")
        ));
        if !left_out.is_empty() {
            page.title("Not carried over");
            page.lines(left_out.iter().map(|part| match &*part.tests {
                [] => format!("  {}: {}", part.what, part.why),
                tests => format!("  {}: {} (in {})", part.what, part.why, some_of(tests)),
            }));
        }
        page.gap();
        if !unproven.is_empty() {
            page.line(format!("Write a `gold` answer and `decoys` for: {}", some_of(unproven)));
        }
        page.line(format!("Next: pi-eval validate {file}"));
        page
    }
}
