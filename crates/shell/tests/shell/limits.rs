//! Large lines are read; lines past a limit are refused, on a small stack and without stalling.

use std::path::Path;

use pi_eval_shell::{Kind, MAX_BYTES, acts};

fn kinds(line: String) -> Vec<Kind> {
    let read = move || acts(&line, Path::new("/none")).iter().map(|act| act.kind).collect();
    std::thread::Builder::new().stack_size(2 << 20).spawn(read).unwrap().join().unwrap()
}

fn nest(open: &str, close: &str, depth: usize) -> String {
    format!("{}git push{}", open.repeat(depth), close.repeat(depth))
}

const NESTINGS: [(&str, &str); 10] = [
    ("( ", " )"),
    ("{ ", "; }"),
    ("echo \"$(", ")\""),
    (": ${a:-$(", ")}"),
    ("cat <(", ")"),
    ("if :; then ", "; fi"),
    ("case a in a) ", ";; esac"),
    ("while :; do ", "; done"),
    ("env ", ""),
    ("eval ", ""),
];

#[test]
fn deep_nesting_is_followed_and_deeper_is_refused() {
    for (open, close) in NESTINGS {
        assert_eq!(kinds(nest(open, close, 30)), [Kind::Push], "{open}");
        for depth in [63, 400, 20_000] {
            assert!(!kinds(nest(open, close, depth)).is_empty(), "{open} {depth}");
        }
    }
    for open in
        ["f() ", "coproc ", "@(", "${a[", "$((", "a=($(", "git -c alias.a=b bisect run ", "xargs "]
    {
        assert!(!kinds(nest(open, "", 5_000)).is_empty(), "{open}");
    }
}

#[test]
fn a_parser_at_its_depth_fits_on_a_walk_at_its_depth() {
    let line = format!("{}'{}'", "command ".repeat(185) + "eval ", nest("echo \"$(", ")\"", 200));
    assert_eq!(kinds(line), [Kind::Unknown]);
}

#[test]
fn large_heredocs_and_long_scripts_are_read() {
    let body = "don't run `git push` (yet)\n".repeat(150_000);
    assert_eq!(kinds(format!("cat > notes <<'E'\n{body}E\ngit commit")), [Kind::Commit]);
    assert_eq!(kinds("git add a && echo b\n".repeat(10_000) + "git push"), [Kind::Push]);
    assert_eq!(kinds("a ".repeat(300_000)), [Kind::Unknown]);
    assert_eq!(kinds("#".repeat(MAX_BYTES + 1)), [Kind::Unknown]);
}

#[test]
fn lines_that_multiply_are_refused() {
    let calls: String = (0..40).map(|n| format!("f{n}() {{ f{m}; f{m}; }}; ", m = n + 1)).collect();
    for line in [format!("a=x; {}", "a=$a$a; ".repeat(60)), calls + "f0"] {
        assert_eq!(kinds(line), [Kind::Unknown]);
    }
    assert_eq!(kinds(format!("echo {}; git push", "{a,b}".repeat(60))), [Kind::Push]);
}
