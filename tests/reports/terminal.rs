//! Colour, help, completions and man pages.

use crate::formats::project;
use crate::support::Scratch;

#[test]
fn colour_follows_the_terminal_and_the_environment_and_never_reaches_a_file() {
    let plain = project().run("compare").stdout;
    assert!(!plain.contains('\u{1b}'));
    let forced = project().env("CLICOLOR_FORCE", "1");
    assert!(forced.run("compare -o r.txt").stdout.starts_with("\u{1b}[1m\u{1b}[32mnew is better"));
    assert_eq!(forced.read("r.txt"), plain);
    assert!(forced.run("compare old none").stderr.contains("\u{1b}[31m"));
    assert_eq!(forced.env("NO_COLOR", "1").run("compare").stdout, plain);
}

#[test]
fn every_command_has_an_example() {
    fn check(scratch: &Scratch, command: &str) -> usize {
        let help = scratch.run(&format!("{command} --help")).exits(0).stdout;
        let Some((_, listed)) = help.split_once("\nCommands:\n") else {
            assert!(
                help.contains(&format!("pi-eval{command}")) && help.contains("Example"),
                "{command}"
            );
            return 1;
        };
        let lines = listed.lines().take_while(|line| !line.is_empty());
        let names = lines.filter_map(|line| line[2..].split(' ').next());
        let names = names.filter(|name| !["", "help"].contains(name));
        names.map(|name| check(scratch, &format!("{command} {name}"))).sum()
    }
    assert!(check(&Scratch::new(), "") > 15);
}

#[test]
fn completions_and_man_pages_know_the_flags() {
    let scratch = Scratch::new();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        scratch.run(&format!("completions {shell}")).exits(0).says("require-not-worse");
    }
    scratch.run("man").exits(0).says(".TH pi-eval 1").says("Exit codes");
    scratch.run("man --dir man1").exits(0);
    assert!(scratch.read("man1/pi-eval-compare.1").contains(r"\-\-require\-not\-worse"));
    scratch.run("man --dir man1/pi-eval.1").exits(2).says("cannot write the manual");
}
