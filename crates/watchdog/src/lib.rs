//! Ends our children if pi-eval is killed, when no code of ours can run.
//!
//! One shell is told of each process group as it comes and goes. Its input closes when this process
//! ends, however that happens, and it then kills the groups that are left. The kernel could signal
//! a child for us, but not its children, and asking it to makes each start a fork, whose cost grows
//! with our memory.

#![cfg(unix)]

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::LazyLock;

const SCRIPT: &str = r#"
groups=' '
while read -r sign group folder; do
    case $sign in
    +) groups="$groups$group "; eval "folder$group=\$folder" ;;
    -) groups="${groups%% $group *} ${groups#* $group }"; unset "folder$group" ;;
    esac
done
[ "$groups" = ' ' ] && exit
for group in $groups; do kill -s TERM -- "-$group"; done
sleep 1
for group in $groups; do
    kill -s KILL -- "-$group"
    eval "folder=\$folder$group"
    [ -z "$folder" ] || rm -rf -- "$folder"
done
"#;

/// `None` on a system with no shell, where children are still ended on every other way out.
static WATCHDOG: LazyLock<Option<ChildStdin>> = LazyLock::new(|| {
    let mut shell = Command::new("/bin/sh");
    // In a group of its own, so that a signal to ours does not end it too.
    shell.args(["-c", SCRIPT]).process_group(0).current_dir("/");
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    shell.spawn().ok()?.stdin
});

/// A process group that the watchdog knows of, until this is dropped.
pub struct Watched(u32);

impl Watched {
    /// `scratch` is a folder to remove along with the group.
    pub fn new(group: u32, scratch: Option<&Path>) -> Self {
        // Part of a path would name some other folder.
        let folder = scratch.and_then(Path::to_str).filter(|path| !path.contains('\n'));
        tell(&format!("+ {group} {}\n", folder.unwrap_or_default()));
        Self(group)
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        tell(&format!("- {}\n", self.0));
    }
}

fn tell(line: &str) {
    if let Some(mut input) = WATCHDOG.as_ref() {
        let _ = input.write_all(line.as_bytes());
    }
}
