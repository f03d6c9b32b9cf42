//! A view, as arguments for bubblewrap 0.6 or later.

use std::path::Path;
use std::process::Command;

use crate::view::{Access, View};

/// A shell is the first process, and not bubblewrap's own: the kernel then ends every other one
/// before we hear of the exit, so none is left to change the files that we go on to read.
const FIRST_PROCESS: [&str; 4] = ["/bin/sh", "-c", r#""$@"; exit $?"#, "sh"];

/// The command to which a program and its arguments are added.
pub(crate) fn command(bwrap: &Path, view: &View, dir: &Path) -> Command {
    let mut command = Command::new(bwrap);
    command.args(["--unshare-all", "--as-pid-1", "--die-with-parent", "--new-session"]);
    command.args(["--cap-drop", "ALL"]).args(view.has_network.then_some("--share-net"));
    let layers = view.layers();
    let (devices, files): (Vec<_>, Vec<_>) =
        layers.into_iter().partition(|(path, _)| path.starts_with("/dev"));
    // These are in memory, where no limit would count what is written.
    let mut empty = vec![Path::new("/dev"), Path::new("/")];
    let mut mount = |command: &mut Command, layers| {
        for (path, access) in Vec::<(&Path, &Access)>::into_iter(layers) {
            match access {
                Access::Read => command.arg("--ro-bind").arg(path),
                Access::Write(real) => command.arg("--bind").arg(real),
                Access::Link(target) => command.arg("--symlink").arg(target),
                Access::Hidden if path.is_dir() => {
                    empty.push(path);
                    command.arg("--tmpfs")
                }
                Access::Hidden => command.args(["--ro-bind", "/dev/null"]),
            };
            command.arg(path);
        }
    };
    mount(&mut command, files);
    command.args(["--proc", "/proc", "--dev", "/dev"]);
    mount(&mut command, devices);
    for folder in empty {
        command.arg("--remount-ro").arg(folder);
    }
    command.arg("--chdir").arg(dir).arg("--").args(FIRST_PROCESS);
    command
}
