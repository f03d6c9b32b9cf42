//! Ends our children if pi-eval is killed, when no code of ours can run.
//!
//! One shell is told of each process group and temporary folder as it comes and goes. Its input
//! closes when this process ends, however that happens, and it then kills and removes those that are
//! left. The kernel could signal a child for us, but not its children, and asking it to makes each
//! start a fork, whose cost grows with our memory.

use std::io::Write;
use std::path::Path;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const SCRIPT: &str = r#"
names=' '
while read -r sign name folder; do
    case $sign in
    +) names="$names$name "; eval "folder$name=\$folder" ;;
    -) names="${names%% $name *} ${names#* $name }"; unset "folder$name" ;;
    esac
done
[ "$names" = ' ' ] && exit
signal() { for name in $names; do [ "$name" = "${name#_}" ] && kill -s "$1" -- "-$name"; done; }
signal TERM
sleep 1
signal KILL
for name in $names; do
    eval "folder=\$folder$name"
    [ -z "$folder" ] || rm -rf -- "$folder" || { chmod -R u+rwx "$folder"; rm -rf -- "$folder"; }
done
"#;

/// `None` on a system with no shell, where children are still ended on every other way out.
static WATCHDOG: LazyLock<Option<ChildStdin>> = LazyLock::new(|| {
    if cfg!(not(unix)) {
        return None;
    }
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", SCRIPT]).current_dir("/");
    // In a group of its own, so that a signal to ours does not end it too.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut shell, 0);
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    shell.spawn().ok()?.stdin
});

/// A process group or a folder that the watchdog knows of, until this is dropped.
#[derive(Debug)]
pub(crate) struct Watched(String);

impl Watched {
    /// `scratch` is a folder to remove along with the group.
    pub fn new(group: u32, scratch: Option<&Path>) -> Self {
        Self::named(group.to_string(), scratch)
    }

    /// A folder to remove, whether or not anything runs in it.
    pub fn folder(path: &Path) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self::named(format!("_{}", COUNT.fetch_add(1, Relaxed)), Some(path))
    }

    fn named(name: String, folder: Option<&Path>) -> Self {
        // Part of a path would name some other folder.
        let folder = folder.and_then(Path::to_str).filter(|path| !path.contains('\n'));
        tell(&format!("+ {name} {}\n", folder.unwrap_or_default()));
        Self(name)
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
