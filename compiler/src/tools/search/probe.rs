//! Looks for inputs that pass every type and validation, and still make a module raise.

use arcstr::ArcStr;
use foldhash::{HashMap, HashSet};
use hclvm_vm::diagnostic::{Code, Diagnostic};
use hclvm_vm::source::Sources;
use hclvm_vm::stack;

use super::example::Example;
use super::explorer::{Explorer, Survey};
use super::faults::{Fault, Faults};
use super::oddity::Oddity;
use super::test_file::{self, TestFile};
use super::{Effort, Options};
use crate::config::Choice;
use crate::report::Verdict;
use crate::runtime::run::Run;

const MOST_SHRUNK: usize = 500;
/// In a module with more causes than this, a caller's slips would crowd out the module's own faults.
const MOST_CAUSES_WITH_SLIPS: usize = 2;

/// What a probe found.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// Whose answers were given.
    pub engine: Choice,
    /// The files that spans point into.
    pub sources: Sources,
    /// How much it saw.
    pub effort: Effort,
    /// One for each place that raises, the plainest input first.
    pub findings: Vec<Finding>,
    /// Whether they include those that need an odd input.
    pub keeps_odd: bool,
    /// How many more places raise only on an odd input.
    pub hidden: usize,
    /// The variables that make the module raise when they are null, although their default is not.
    pub raise_on_null: Vec<ArcStr>,
    /// What kept the search from being made.
    pub diagnostics: Vec<Diagnostic>,
    /// The test file, if one was asked for and some input passes.
    pub tests: Option<TestFile>,
}

/// A place that raises, and an input on which it does.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The error, as a check of the example gives it.
    pub error: Diagnostic,
    /// The input. Several findings may share it.
    pub example: Example,
    /// The oddest thing about the input.
    pub oddity: Oddity,
    /// What is odd about the input if the error is taken as the caller's own slip, which Terraform's message names.
    slip: Option<Oddity>,
}

impl Finding {
    /// Whether it changes all the variables that a plainer finding does, to the same values or with the same kind of error.
    fn is_like(&self, plainer: &Self) -> bool {
        let [Some(own), Some(others)] = [self, plainer].map(|it| it.example.changed.as_record()) else { return false };
        let is_same_kind = self.error.code == plainer.error.code;
        let is_shared = |(name, value)| own.get(name).is_some_and(|own| is_same_kind || own == value);
        others.iter().len() > 0 && others.iter().all(is_shared)
    }
}

/// The findings, each under the first that it repeats.
fn by_cause(findings: &[Finding], is_like: impl Fn(&Finding, &Finding) -> bool) -> Vec<Vec<&Finding>> {
    let mut groups: Vec<Vec<&Finding>> = Vec::new();
    for finding in findings {
        match groups.iter_mut().find(|group| group[0].example == finding.example || is_like(finding, group[0])) {
            Some(group) => group.push(finding),
            None => groups.push(vec![finding]),
        }
    }
    groups
}

/// Calls the slips odd if there is much to show. The first stays if nothing else would. They come last of the plain findings.
fn demote_slips(findings: &mut [Finding]) {
    let count = findings.partition_point(|finding| finding.oddity == Oddity::None);
    let plain = &mut findings[..count];
    if by_cause(plain, Finding::is_like).len() > MOST_CAUSES_WITH_SLIPS {
        let (first, others) = plain.split_first_mut().expect("there are causes");
        let is_kept = |finding: &Finding| first.slip.is_some() && finding.example == first.example;
        others.iter_mut().filter(|it| !is_kept(it)).for_each(|it| it.oddity = it.slip.unwrap_or_default());
    }
    findings.sort_by_key(|finding| finding.oddity);
}

impl Outcome {
    /// The findings, each under the first that has its input or, unless the odd ones are kept, one like it.
    pub fn by_cause(&self) -> Vec<Vec<&Finding>> {
        let is_same_slip =
            |finding: &Finding, plainer: &Finding| finding.slip.is_some() && finding.slip == plainer.slip;
        by_cause(&self.findings, |it, plainer| !self.keeps_odd && (it.is_like(plainer) || is_same_slip(it, plainer)))
    }

    /// Whether the search could be made, and found nothing to show.
    pub fn verdict(&self) -> Verdict {
        if self.diagnostics.iter().any(Diagnostic::is_error) {
            Verdict::Error
        } else if self.findings.is_empty() {
            Verdict::Valid
        } else {
            Verdict::Failed
        }
    }
}

/// Searches the program of a run. The variables of the run are where it starts.
pub fn probe(run: &Run, options: &Options) -> Outcome {
    let (engine, sources) = (run.program().choice().clone(), run.sources().clone());
    let mut outcome = Outcome { engine, sources, diagnostics: obstacles(run), ..Outcome::default() };
    if outcome.diagnostics.is_empty() {
        stack::ensure(|| search(run, options, &mut outcome));
    }
    outcome
}

/// The errors that no choice of variables would get past.
fn obstacles(run: &Run) -> Vec<Diagnostic> {
    let all = run.program().diagnostics().iter().chain(&run.inputs().diagnostics);
    all.filter(|diagnostic| diagnostic.is_error()).cloned().chain(run.program().emptiness()).collect()
}

/// Says that a search saw nothing of a module, if that is so.
pub fn futility(effort: Effort) -> Option<Diagnostic> {
    if effort.is_interrupted {
        let detail = format!("The search was stopped after {} inputs.", effort.runs);
        return Some(Diagnostic::error(Code::Interrupted, detail));
    }
    (effort.admitted == 0).then(|| {
        let detail = "No input passed every validation within the limits, so the rest of the module was not searched.";
        let hint = "Give one to start from with --var-file. A rule that reads a data source needs --data.";
        Diagnostic::error(Code::NoValidInputFound, detail).hint(hint.to_owned())
    })
}

/// Calls an error odd if it takes a made-up word to be spelt just as it is.
fn demote_coincidences(explorer: &mut Explorer<Faults>) {
    let mut by_input = HashMap::default();
    for position in 0..explorer.hits.len() {
        let hit = &explorer.hits[position];
        let (Fault::Raise(raise), Oddity::None, false) = (hit.key, hit.cost.oddity, explorer.is_cancelled()) else {
            continue;
        };
        if by_input.entry(hit.input.clone()).or_insert_with_key(|input| explorer.coincidences(input)).contains(&raise) {
            explorer.hits[position].cost.oddity = Oddity::FreeText;
        }
    }
    explorer.sort_hits();
}

fn search(run: &Run, options: &Options, outcome: &mut Outcome) {
    let mut survey = Survey::new(run, None);
    if options.writes_tests {
        survey.space.add_stand_ins();
    }
    let goal = Faults::new(run, &survey, options.writes_tests);
    let mut explorer = Explorer::new(run, &survey, goal, *options);
    explorer.explore();
    (outcome.effort, outcome.keeps_odd) = (explorer.effort, options.keeps_odd);
    outcome.diagnostics.extend(futility(explorer.effort));

    // The odd ones are many, and each has its odd value as its only change, so they are shrunk only to be shown.
    explorer.shrink_all(MOST_SHRUNK, |hit| {
        options.keeps_odd || hit.cost.oddity <= Oddity::Duplicate || !matches!(hit.key, Fault::Raise(..))
    });
    demote_coincidences(&mut explorer);

    let example = |input| Example::new(&survey.space, &explorer.base, input);
    let (mut places, mut null_variables) = (HashSet::default(), HashSet::default());
    let mut replays = HashMap::default();
    for hit in &explorer.hits {
        let Fault::Raise(raise) = hit.key else { continue };
        if !places.insert((raise.span, raise.code)) {
            continue;
        }
        let oddity = hit.cost.oddity;
        if oddity == Oddity::None || options.keeps_odd {
            let example = example(&hit.input);
            let errors = replays.entry(&hit.input).or_insert_with(|| {
                // What is wrong with it only as a root, such as an undeclared provider alias, hides nothing.
                let report = example.run(run).check_despite_errors();
                // The explanation may point into a file that a function has read.
                outcome.sources.share_data(&report.sources);
                // Of the errors at one place, the first stays.
                HashMap::from_iter(report.diagnostics.into_iter().rev().map(|error| ((error.span, error.code), error)))
            });
            let error = errors.remove(&(Some(raise.span), raise.code));
            let slip = explorer.goal.slip(&raise, &hit.input);
            outcome.findings.extend(error.map(|error| Finding { error, example, oddity, slip }));
        } else if oddity == Oddity::NullVariable {
            let is_null = |&variable: &usize| survey.oddity(&hit.input, std::iter::once(variable)) == oddity;
            null_variables.extend((0..hit.input.len()).filter(is_null));
        } else {
            outcome.hidden += 1;
        }
    }
    outcome.findings.sort_by_key(|finding| (finding.oddity, finding.slip));
    demote_slips(&mut outcome.findings);
    if !options.keeps_odd {
        outcome.hidden += outcome.findings.extract_if(.., |finding| finding.oddity != Oddity::None).count();
    }
    let variables = survey.space.variables.iter().enumerate();
    outcome.raise_on_null =
        variables.filter(|(at, _)| null_variables.contains(at)).map(|(_, it)| it.name.text.clone()).collect();

    if options.writes_tests && !outcome.effort.is_interrupted {
        let example_of = |wanted: Fault| Some(example(&explorer.hits.iter().find(|hit| hit.key == wanted)?.input));
        let passing = example_of(Fault::None);
        outcome.tests = passing.map(|it| test_file::write(run.program(), &it, |rule| example_of(Fault::OneRule(rule))));
    }
}
