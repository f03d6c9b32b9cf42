//! `import`.

use std::path::PathBuf;

use pi_eval::Error;
use pi_eval::import::{Conversion, convert};
use pi_eval::report::words::{count, some_of};
use pi_eval::report::{Page, Report, Status};
use serde::Serialize;

use crate::output::Output;

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  pi-eval import promptfooconfig.yaml\n  pi-eval import promptfooconfig.yaml --prompt 2 --to terse.toml"
)]
pub struct ImportArgs {
    /// A promptfoo config, in YAML or JSON
    #[arg(default_value = "promptfooconfig.yaml")]
    config: PathBuf,
    /// The suite to write, as .toml or .json; it must not exist
    #[arg(long, value_name = "FILE", default_value = "suite.toml")]
    to: PathBuf,
    /// Which of the config's prompts to use, from 1
    #[arg(long, value_name = "N", default_value_t = 1)]
    prompt: usize,
}

pub fn dispatch(args: &ImportArgs, output: &Output) -> Result<Status, Error> {
    Ok(output.print(&ImportReport(convert(&args.config, args.prompt, &args.to)?)))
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
