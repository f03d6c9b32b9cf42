use fastrand::Rng;
use pi_eval_stats::{Amounts, Scores, compare_amounts};
use statrs::distribution::{ContinuousCDF, Normal};

use crate::support::{assert_close, clusters};

fn of(tasks: &[[f64; 2]], clusters: Option<&[u32]>) -> Amounts {
    compare_amounts(tasks.iter().copied().enumerate(), clusters).unwrap()
}

#[test]
fn the_interval_of_a_difference_is_the_paired_t_interval() {
    // Differences of 1 to 5 have a standard error of the root of a half, and t is 2.776445.
    let found = of(&[1.0, 2.0, 3.0, 4.0, 5.0].map(|gap| [9.0 + gap / 2.0, 9.0 - gap / 2.0]), None);
    assert_close(found.interval.unwrap()[1], 3.0 + 2.776445 * 0.5_f64.sqrt(), 1e-5);
    of(&[[2.0, 1.0], [4.0, 2.0], [9.0, 4.5]], None)
        .ratio_interval
        .unwrap()
        .into_iter()
        .for_each(|end| assert_close(end, 2.0, 1e-9));
}

#[test]
fn what_cannot_be_known_is_not_given() {
    assert_eq!(compare_amounts([], None), None);
    assert_eq!(of(&[[1.0, 2.0], [3.0, 4.0]], None).interval, None);
    assert_eq!(of(&[[1.0, 0.0]; 5], None).ratio, None);
    assert_eq!(of(&[[1.0, 1.0], [1.0, 0.0], [1.0, 0.0]], None).ratio_interval, None);
    assert_eq!(of(&[[1.0, 2.0]; 10], clusters(10, 5).as_deref()).interval, None);
}

#[test]
fn the_interval_of_a_ratio_covers_skewed_amounts() {
    let mut rng = Rng::with_seed(1);
    let mut skewed = |deviation: f64| (deviation * Normal::standard().inverse_cdf(rng.f64())).exp();
    for (tasks, size) in [(10, 1), (30, 1), (200, 1), (100, 5)] {
        let covers = |_: &usize| {
            let units = (0..tasks / size).map(|_| {
                let length = skewed(1.0);
                [0.7, 1.0].map(|price| price * length * skewed(0.5))
            });
            let amounts = Vec::from_iter(units.flat_map(|unit| vec![unit; size as usize]));
            let [low, high] =
                of(&amounts, clusters(tasks, size).as_deref()).ratio_interval.unwrap();
            (low..=high).contains(&0.7)
        };
        let covered = (0..4000).filter(covers).count() as f64 / 4000.0;
        println!("{tasks} tasks in clusters of {size}: {covered}");
        assert!((0.92..0.97).contains(&covered), "{covered} of {tasks} tasks");
    }
}

#[test]
fn the_interval_of_one_rate_is_close_to_wilsons() {
    // Wilson's interval with a continuity correction.
    for (passed, expected) in [(80, [0.7057, 0.8708]), (100, [0.9539, 1.0])] {
        let scores =
            Scores::new(1, (0..100).map(|task| Some(f64::from(task < passed))).collect()).unwrap();
        let found = scores.interval(None).unwrap();
        (0..2).for_each(|end| assert_close(found[end], expected[end], 0.003));
        assert!(scores.interval(clusters(100, 10).as_deref()).unwrap()[0] < found[0] - 0.1);
    }
}
