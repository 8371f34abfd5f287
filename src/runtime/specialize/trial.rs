//! Finds the fastest of some candidates by timing the application's own launches.
//!
//! Launches differ in their data, so candidates take turns in a scrambled order, and one drops out
//! only when it is behind by more than the noise explains.

/// A candidate is judged once it has this many times.
const LEAST_TIMES: usize = 3;
const MOST_TIMES: usize = 24;
/// In standard errors.
const CLEAR_LEAD: f64 = 2.5;
/// Differences below this share of the time are not worth finding.
const PRECISION: f64 = 0.01;
/// Above this share of the time, the noise leaves a ranking to chance.
const HOPELESS_NOISE: f64 = 0.1;

/// The first candidate is the plainest variant. It wins where measuring cannot tell, and another must
/// beat it by a margin, since a trial is not quite like the launches that follow.
const FAVORITE: usize = 0;
const MARGIN: f64 = 0.985;
/// Short launches run differently when timed one by one. It holds while the favorite is not out.
const MARGIN_WHERE_UNSTEADY: f64 = 0.97;
/// Where launches are long and alike, a first time this much behind is the last.
const FAR_BEHIND: f64 = 1.25;

pub struct Trial {
    entrants: Vec<Entrant>,
    /// Whether launches are known to be long and alike.
    is_steady: bool,
    random: fastrand::Rng,
}

#[derive(Clone, Default)]
struct Entrant {
    /// In ascending order.
    times: Vec<f64>,
    /// Launches whose time has yet to come.
    awaited: usize,
    is_out: bool,
}

impl Entrant {
    /// The worst quarter is left out: cold starts, and stalls of the host.
    fn counted(&self) -> &[f64] {
        let count = self.times.len();
        &self.times[..count - (count + 2) / 4]
    }

    /// The standard deviation of one time, as a share of it.
    fn noise(&self) -> Option<f64> {
        let (counted, mean) = (self.counted(), self.mean()?);
        let squares: f64 = counted.iter().map(|time| (time / mean - 1.0).powi(2)).sum();
        (counted.len() > 1).then(|| (squares / (counted.len() - 1) as f64).sqrt())
    }

    fn mean(&self) -> Option<f64> {
        let counted = self.counted();
        (!counted.is_empty()).then(|| counted.iter().sum::<f64>() / counted.len() as f64)
    }
}

impl Trial {
    pub fn new(candidates: usize, is_steady: bool, seed: u64) -> Self {
        let entrants = vec![Entrant::default(); candidates];
        Self { entrants, is_steady, random: fastrand::Rng::with_seed(seed) }
    }

    fn running(&self) -> impl Iterator<Item = (usize, &Entrant)> {
        self.entrants.iter().enumerate().filter(|(_, entrant)| !entrant.is_out)
    }

    /// The candidate to time next, or `None` while enough times are on their way.
    pub fn next(&mut self) -> Option<usize> {
        let turns = |entrant: &Entrant| entrant.times.len() + entrant.awaited;
        let patience = |entrant: &Entrant| {
            if self.is_steady && entrant.times.is_empty() {
                1
            } else {
                LEAST_TIMES.max(entrant.times.len())
            }
        };
        let open: Vec<_> =
            self.running().filter(|(_, entrant)| entrant.awaited < patience(entrant)).collect();
        let fewest = open.iter().map(|(_, entrant)| turns(entrant)).min()?;
        let due = open.into_iter().filter(|(_, entrant)| turns(entrant) == fewest);
        let due: Vec<_> = due.map(|(index, _)| index).collect();
        let index = if turns(&self.entrants[FAVORITE]) == 0 {
            FAVORITE
        } else {
            self.random.choice(due)?
        };
        self.entrants[index].awaited += 1;
        Some(index)
    }

    /// The best candidate so far.
    pub fn leader(&self) -> usize {
        let can_tell =
            self.is_steady || self.noise() < HOPELESS_NOISE || self.entrants[FAVORITE].is_out;
        // Among several equal candidates, one is usually ahead by about this much.
        let luck = self.noise().min(HOPELESS_NOISE)
            * (4.0 / self.entrants[FAVORITE].counted().len().max(1) as f64).sqrt();
        let margin = if self.is_steady { MARGIN } else { MARGIN_WHERE_UNSTEADY };
        let handicap = |index| if index == FAVORITE { margin - luck } else { 1.0 };
        let means = self
            .running()
            .filter_map(|(index, entrant)| Some((index, entrant.mean()? * handicap(index))));
        let best = means.min_by(|a, b| a.1.total_cmp(&b.1)).filter(|_| can_tell);
        best.map_or(FAVORITE, |(index, _)| index)
    }

    pub fn mean(&self, index: usize) -> Option<f64> {
        self.entrants[index].mean()
    }

    /// The upper quartile of the candidates' noise, so that one with bad luck does not set it.
    fn noise(&self) -> f64 {
        let mut all: Vec<_> = self.entrants.iter().filter_map(Entrant::noise).collect();
        all.sort_by(f64::total_cmp);
        all.get(all.len() * 3 / 4).copied().unwrap_or(f64::INFINITY)
    }

    /// Returns the winner, once there is one.
    pub fn record(&mut self, index: usize, time: f64) -> Option<usize> {
        let Entrant { times, awaited, .. } = &mut self.entrants[index];
        *awaited -= 1;
        times.insert(times.partition_point(|&other| other < time), time);
        let best =
            self.running().filter_map(|(_, entrant)| entrant.mean()).fold(f64::MAX, f64::min);
        for entrant in self.entrants.iter_mut().filter(|_| self.is_steady) {
            entrant.is_out |= entrant.mean().is_some_and(|mean| mean > FAR_BEHIND * best);
        }
        let fewest = self.running().map(|(_, entrant)| entrant.times.len()).min()?;
        if fewest < LEAST_TIMES {
            return None;
        }
        let error = self.noise() * (2.0 / (fewest - 1) as f64).sqrt();
        for entrant in self.entrants.iter_mut().filter(|entrant| !entrant.is_out) {
            let is_behind = |mean: f64| (mean / best).ln() > CLEAR_LEAD * error - MARGIN.ln();
            entrant.is_out = entrant.mean().is_some_and(is_behind) && entrant.times[0] > best;
        }
        let is_over = self.running().count() == 1 || error < PRECISION || fewest >= MOST_TIMES;
        is_over.then(|| self.leader())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the winner and the number of launches that it took.
    fn run(seed: u64, speeds: &[f64], mut load: impl FnMut() -> f64) -> (usize, usize) {
        let mut trial = Trial::new(speeds.len(), false, seed);
        let verdict = |launches| {
            let index = trial.next().unwrap();
            trial.record(index, speeds[index] * load()).map(|winner| (winner, launches))
        };
        (1..).find_map(verdict).unwrap()
    }

    #[test]
    fn the_fastest_wins_soon_despite_one_stall() {
        for seed in 0..200 {
            let (mut random, mut launch) = (fastrand::Rng::with_seed(seed), 0);
            let stall = random.usize(1..12);
            let load = || {
                launch += 1;
                if launch == stall { 50.0 } else { 1.0 + 0.02 * random.f64() }
            };
            let (winner, launches) = run(seed, &[1.0, 3.0, 0.9, 1.1], load);
            assert!(winner == 2 && launches <= 20, "{seed}: {winner} after {launches}");
        }
    }

    #[test]
    fn erratic_launches_seldom_unseat_the_favorite() {
        let unseated = (0..200).filter(|&seed| {
            let mut random = fastrand::Rng::with_seed(seed);
            let (winner, launches) =
                run(seed, &[1.0, 1.3, 1.3], || 1.0 + 9.0 * random.f64().powi(3));
            assert!(launches <= 3 * MOST_TIMES);
            winner != 0
        });
        assert!(unseated.count() < 30);
    }

    #[test]
    fn short_launches_need_a_clear_lead_to_unseat_the_favorite() {
        let unseatings = |speed| {
            let unseats = |&seed: &u64| {
                let mut random = fastrand::Rng::with_seed(seed);
                run(seed, &[1.0, speed], || 1.0 + 0.02 * random.f64()).0 == 1
            };
            (0..200).filter(unseats).count()
        };
        let (close, clear) = (unseatings(0.98), unseatings(0.94));
        assert!(close < 60 && clear == 200, "{close} and {clear}");
    }

    #[test]
    fn a_slow_candidate_spoils_one_long_launch() {
        let (mut trial, mut turns) = (Trial::new(3, true, 1), [0; 3]);
        let mut launch = || {
            let index = trial.next().unwrap();
            turns[index] += 1;
            trial.record(index, [1.0, 4.0, 0.9][index])
        };
        assert_eq!(std::iter::repeat_with(&mut launch).flatten().next(), Some(2));
        assert_eq!(turns[1], 1);
    }

    #[test]
    fn few_times_are_awaited_at_once() {
        let mut trial = Trial::new(2, false, 1);
        assert_eq!(std::iter::from_fn(|| trial.next()).count(), 2 * LEAST_TIMES);
    }
}
