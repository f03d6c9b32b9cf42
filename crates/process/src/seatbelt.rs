//! A view, as a profile for macOS's `sandbox-exec`.

use std::path::Path;
use std::process::Command;

use crate::view::{Access, View};

const BASE: &str = r#"(version 1)
(deny default)
(allow process-fork process-exec file-read-metadata ipc-posix-sem ipc-posix-shm pseudo-tty)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write* (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
"#;

const NETWORK: &str = r#"(allow system-socket)
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.networkd")
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
"#;

/// The command to which a program and its arguments are added. The last rule that matches counts.
pub(crate) fn command(sandbox_exec: &Path, view: &View) -> Command {
    let mut command = Command::new(sandbox_exec);
    let mut profile = [BASE, if view.has_network { NETWORK } else { "" }].concat();
    for (number, (path, access)) in view.layers().into_iter().enumerate() {
        let place = format!("(subpath (param \"P{number}\"))");
        let (path, rules) = match access {
            Access::Read => (
                path,
                format!("(allow file-read* file-map-executable {place})(deny file-write* {place})"),
            ),
            Access::Write(real) => {
                (&**real, format!("(allow file-read* file-map-executable file-write* {place})"))
            }
            Access::Hidden => (path, format!("(deny file-read-data file-write* {place})")),
            Access::Link(_) => continue,
        };
        profile += &rules;
        // As a parameter, a path needs no quoting.
        let mut parameter = std::ffi::OsString::from(format!("P{number}="));
        parameter.push(path);
        command.arg("-D").arg(parameter);
    }
    command.args(["-p", &profile, "--"]);
    command
}
