//! Prints, as JSON, the seconds that each step of a workspace task takes on a folder.

use std::error::Error;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::Instant;

use pi_eval_process::{PrivateFolder, Sandbox, Tree, View, WorkingCopy};

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("name a folder")?);
    let sandbox = Sandbox::find()?;
    let mut last = Instant::now();
    let mut lap = || std::mem::replace(&mut last, Instant::now()).elapsed().as_secs_f64();

    let start = Arc::new(Tree::read(&folder)?);
    let read = lap();
    let copy = WorkingCopy::new(start)?;
    let copied = lap();
    let (private, mut view, mut command) =
        (PrivateFolder::with(&[])?, View::system(), Command::new("touch"));
    view.write(copy.path());
    command.arg("new").current_dir(copy.path());
    sandbox.confine(&command, view, private.path())?.status()?;
    let confined = lap();
    if copy.diff()?.text.is_empty() {
        return Err("the program did not run".into());
    }
    let diff = lap();
    println!(r#"{{"read": {read}, "copy": {copied}, "sandbox": {confined}, "diff": {diff}}}"#);
    Ok(())
}
