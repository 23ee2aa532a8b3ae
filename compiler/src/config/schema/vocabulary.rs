//! The guess at which attributes hold secrets, for a provider with no schema.
//!
//! It errs towards hiding. A name is shown only if each of its words is common in the built-in schemas, and hardly
//! ever part of a sensitive name there.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use hclvm_vm::types::Type;

use super::{Mode, Provider, Schema};

/// A word is familiar once this many types use it.
const FAMILIAR: usize = 5;

/// A word or name suggests a secret if it is sensitive in more than one of this many types.
const HARDLY_EVER: usize = 100;

/// Words that suggest a secret, whatever the built-in schemas do with them.
const SECRET_WORDS: &str = "auth authentication authorization cert certificate certificates connection content \
    contents credential credentials data jwt key keys kube kubeconfig passphrase passwd password passwords pem pin \
    plaintext private protected psk pwd salt sas secret secrets secure sensitive signature token tokens value values";

/// What starts a line that holds a secret name, and not a plain word.
const SECRET_NAME: char = '!';

/// Whether an attribute of this name is hidden, unless its value is a number or a bool.
pub(crate) fn looks_secret(name: &str) -> bool {
    static BUILT_IN: LazyLock<Vocabulary> = LazyLock::new(|| Vocabulary::read(include_str!("builtin/vocabulary.txt")));
    BUILT_IN.hides(name)
}

struct Vocabulary<'a> {
    plain_words: HashSet<&'a str>,
    /// Those that are made of plain words, such as `client_id`.
    secret_names: HashSet<&'a str>,
}

impl<'a> Vocabulary<'a> {
    fn read(text: &'a str) -> Self {
        let plain_words = text.lines().filter(|line| !line.starts_with(SECRET_NAME)).collect();
        Self { plain_words, secret_names: text.lines().filter_map(|line| line.strip_prefix(SECRET_NAME)).collect() }
    }

    fn hides(&self, name: &str) -> bool {
        self.secret_names.contains(name) || !name.split('_').all(|word| self.plain_words.contains(word))
    }
}

/// One attribute name of one resource type.
#[derive(PartialEq, Eq, Hash)]
struct Sample {
    name: String,
    is_sensitive: bool,
    /// Whether it is neither a number nor a bool.
    may_hold_text: bool,
}

#[derive(Default)]
struct Tally {
    uses: usize,
    sensitive: usize,
}

impl Tally {
    fn add(&mut self, sample: &Sample) {
        self.uses += 1;
        self.sensitive += usize::from(sample.is_sensitive);
    }

    fn suggests_secret(&self) -> bool {
        self.sensitive * HARDLY_EVER > self.uses
    }
}

/// The text of the vocabulary that these providers teach.
pub fn learn_vocabulary(providers: &[Provider]) -> Result<String, String> {
    let samples = providers.iter().map(samples).collect::<Result<Vec<_>, _>>()?;
    Ok(learn(samples.iter().flatten()))
}

fn learn<'a>(samples: impl Iterator<Item = &'a Sample>) -> String {
    let (mut words, mut names) = (HashMap::<&str, Tally>::default(), HashMap::<&str, Tally>::default());
    for sample in samples.filter(|sample| sample.may_hold_text) {
        names.entry(&sample.name).or_default().add(sample);
        for word in sample.name.split('_') {
            words.entry(word).or_default().add(sample);
        }
    }
    words.retain(|_, tally| tally.uses >= FAMILIAR && !tally.suggests_secret());
    for word in SECRET_WORDS.split(' ') {
        words.remove(word);
    }
    names.retain(|name, tally| tally.suggests_secret() && name.split('_').all(|word| words.contains_key(word)));
    let names = names.keys().map(|name| format!("{SECRET_NAME}{name}\n"));
    names.chain(words.keys().map(|word| format!("{word}\n"))).collect::<BTreeSet<_>>().into_iter().collect()
}

fn samples(provider: &Provider) -> Result<Vec<Sample>, String> {
    let mut samples = Vec::new();
    for mode in [Mode::Managed, Mode::Data, Mode::Ephemeral] {
        for name in provider.type_names(mode) {
            let (schema, mut found) = (provider.schema(mode, &name)?.expect("the name was listed"), HashSet::default());
            gather(&schema, &mut HashSet::default(), &mut found);
            samples.extend(found);
        }
    }
    Ok(samples)
}

fn gather(schema: &Schema, visited: &mut HashSet<*const Schema>, found: &mut HashSet<Sample>) {
    if !visited.insert(schema) {
        return;
    }
    for (name, member) in schema.members() {
        if let Some(nested) = &member.nested {
            gather(&nested.schema, visited, found);
        }
        if !member.is_block() {
            let may_hold_text = !matches!(member.ty, Type::Number | Type::Bool);
            found.insert(Sample { name: name.to_owned(), is_sensitive: member.is_sensitive, may_hold_text });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Run with `--nocapture` for the figures.
    #[test]
    fn a_cloud_that_is_left_out_keeps_its_secrets() {
        let all: Vec<_> = Provider::built_in().iter().map(|it| (&it.source, samples(it).unwrap())).collect();
        assert_eq!(learn(all.iter().flat_map(|(_, samples)| samples)), include_str!("builtin/vocabulary.txt"));
        for cloud in ["hashicorp/aws", "hashicorp/azurerm", "hashicorp/google", "oracle/oci"] {
            let (left_out, others): (Vec<_>, Vec<_>) = all.iter().partition(|(source, _)| *source == cloud);
            let text = learn(others.iter().flat_map(|(_, samples)| samples));
            let vocabulary = Vocabulary::read(&text);
            let percent_hidden = |is_sensitive: bool| {
                let samples = left_out[0].1.iter().filter(|it| it.is_sensitive == is_sensitive);
                let hidden = samples.clone().filter(|it| it.may_hold_text && vocabulary.hides(&it.name));
                100.0 * hidden.count() as f64 / samples.count() as f64
            };
            let (secrets, others) = (percent_hidden(true), percent_hidden(false));
            println!("{cloud}: {secrets:.1}% of sensitive attributes are hidden, and {others:.1}% of the others");
            assert!(secrets >= 95.0 && others < 35.0, "{cloud}");
        }
    }

    #[test]
    fn everyday_names_are_shown() {
        assert!(!["name", "id", "location", "description", "display_name", "tags"].into_iter().any(looks_secret));
        assert!(["password", "api_key", "client_id", "frobnicator"].into_iter().all(looks_secret));
    }
}
