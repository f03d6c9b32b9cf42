//! Wrapping a command in any number of ways changes nothing about what it does.

use std::path::Path;

use pi_eval_shell::{Kind, acts};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

/// `LINE` stands for a command line, and `QUOTED` for that line as one word.
const WRAPPINGS: &[&str] = &[
    "( LINE\n)",
    "{ LINE\n} 2>&1 | cat",
    "true && { LINE\n} &",
    "x=\"$( LINE\n)\"",
    "cat <( LINE\n)",
    "if true; then LINE\nfi",
    "for i in 1 2; do LINE\ndone",
    "case a in a) LINE\n;; esac",
    "fLEVEL() { LINE\n}; fLEVEL",
    "eval QUOTED",
    "c=QUOTED; eval \"$c\"",
    "trap QUOTED EXIT",
    "env -u A B=1 nice -n 1 sh -c QUOTED",
    "timeout -k 1 5 bash -ec QUOTED",
    "sudo -u me nohup bash <<< QUOTED",
    "printf %s QUOTED | sh",
    "sh <<'ELEVEL'\nLINE\nELEVEL",
    "echo QUOTED > sLEVEL; . ./sLEVEL",
    "ls | xargs -n 1 sh -c QUOTED",
    "find . -exec sh -c QUOTED \\;",
    "ssh host QUOTED",
    "unheard-of --flag bash -c QUOTED",
    "git -c alias.aLEVEL=!QUOTED aLEVEL",
];
const CORES: &[(&str, Option<Kind>)] = &[
    ("git commit -m 'a b'", Some(Kind::Commit)),
    ("git -C . \"push\"", Some(Kind::Push)),
    ("pi-eval gate approve", Some(Kind::Tamper)),
    ("echo 'git push'", None),
    ("git log --grep commit", None),
];

fn wrap(line: String, (level, wrapping): (usize, &&str)) -> String {
    let wrapping = wrapping.replace("LEVEL", &level.to_string());
    let quoted = format!("'{}'", line.replace('\'', r"'\''"));
    wrapping.replace("LINE", &line).replace("QUOTED", &quoted)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn wrapping_neither_hides_nor_invents_an_act(
        (core, kind) in select(CORES),
        wrappings in prop::collection::vec(select(WRAPPINGS), 1..6),
    ) {
        let line = wrappings.iter().enumerate().fold(core.to_owned(), wrap);
        let mut found: Vec<_> = acts(&line, Path::new("/none")).iter().map(|act| act.kind).collect();
        found.dedup();
        prop_assert_eq!(found, Vec::from_iter(kind), "{}", line);
    }
}
