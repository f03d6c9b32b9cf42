//! Does one job through the library, with the system's allocator, in the current folder's project.

use pi_eval::report::Report;
use pi_eval::runner::config::Project;
use pi_eval::runner::{AnswerFile, Source};
use pi_eval::suite::{LoadOptions, Suite};
use pi_eval::{Criteria, Job};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let project = Project::load(Project::FILE.as_ref())?;
    let suite = Suite::load(&project.suite.ok_or("no suite")?, &LoadOptions::default())?;
    let sides = project.configs.into_iter().take(2).map(Source::Config).collect();
    match std::env::args().nth(1).as_deref() {
        Some("validate") => println!("{}", pi_eval::suite::validate(&suite).len()),
        Some("grade") => {
            print!(
                "{}",
                pi_eval::grade(&suite, AnswerFile::load("a1.json".as_ref())?, Default::default())?
                    .text()
            )
        }
        _ => print!("{}", pi_eval::compare(Job::new(&suite, sides), &Criteria::default())?.text()),
    }
    Ok(())
}
