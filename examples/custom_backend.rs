//! Runs a whole comparison on back ends of your own. The runner adds the concurrency, the retries,
//! the preflight and the store.
//!
//!     cargo run --example custom_backend

use std::error::Error;

use pi_eval::report::Report;
use pi_eval::runner::backend::{Backend, BoxFuture, Failure, Resolved};
use pi_eval::runner::config::{Config, Settings};
use pi_eval::runner::{Reply, Request, Source};
use pi_eval::stats::Verdict;
use pi_eval::suite::{LoadOptions, Suite};
use pi_eval::{Criteria, Job};

/// Adds up the numbers in a prompt, in a register of so many bits.
struct Adder {
    bits: u32,
}

impl Backend for Adder {
    /// All that shapes a reply. Stored replies are reused while this stays the same.
    fn resolved(&self) -> Resolved {
        Resolved::from([("adder bits".to_owned(), self.bits.into())])
    }

    fn call<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Failure>> {
        Box::pin(async move {
            let numbers = request.prompt().split(' ').filter_map(|word| word.parse::<u64>().ok());
            Ok(Reply::text(format!("The sum is {}.", numbers.sum::<u64>() % (1 << self.bits))))
        })
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let rows = (1..=20).map(|n| format!("Add {} and 100,number,{}\n", 13 * n, 13 * n + 100));
    let table = format!("prompt,grader,expected\n{}", rows.collect::<String>());
    let suite = Suite::from_bytes("sums.csv".as_ref(), table.as_bytes(), &LoadOptions::default())?;

    let side = |bits| {
        let config = Config::new(format!("{bits}-bit"), Settings::default());
        Source::Custom(config, Box::new(Adder { bits }))
    };
    let store = tempfile::tempdir()?;
    let mut job = Job::new(&suite, vec![side(16), side(8)]);
    job.options.store = store.path().to_owned();

    let report = pi_eval::compare(job, &Criteria::default())?;
    print!("{}", report.text());
    assert_eq!(report.pairs[0].comparison.verdict, Verdict::ABetter);
    Ok(())
}
