//! Finds the module folders of a repository, each with its settings, environments and test files.

use std::collections::BTreeMap;
use std::fs::{self, FileType};

use std::sync::Arc;

use arcstr::ArcStr;
use hclvm_vm::diagnostic::{Code, Diagnostic};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::Scope;
use crate::config::{self, Disk, FileKind, Loader};
use crate::tools::paths;
use crate::tools::settings::{self, Environment, Settings};

/// Folders that tools fill with other people's files.
const SKIPPED: [&str; 3] = [".git", ".terraform", ".terragrunt-cache"];

/// What a walk found. Every path is the loader's.
#[derive(Default)]
pub(super) struct Tree {
    pub folders: BTreeMap<ArcStr, Folder>,
    pub settings: Vec<Arc<Settings>>,
    /// The var files that Terraform loads only when told to.
    pub var_files: Vec<String>,
    pub links: Vec<String>,
    /// Every directory that was entered, whatever it holds.
    pub directories: Vec<String>,
    /// The directories that could not be read.
    pub errors: Vec<Diagnostic>,
    pub setting_errors: Vec<Diagnostic>,
}

/// A folder in which Terraform could run.
#[derive(Default)]
pub(super) struct Folder {
    pub path: ArcStr,
    pub settings: Arc<Settings>,
    /// If not, it is here only for its tests, whose runs name their own modules.
    pub is_module: bool,
    /// Whether it has var files that Terraform loads unasked.
    pub has_auto_files: bool,
    pub environments: Vec<Environment>,
    pub test_files: Vec<String>,
}

impl Folder {
    /// Whether it has no inputs of its own, and so is checked for any caller.
    pub fn is_reusable(&self) -> bool {
        !self.has_auto_files && self.environments.is_empty()
    }
}

impl Tree {
    /// Walks from the top into whatever `scope` may need.
    pub fn walk(disk: &Disk, scope: &Scope) -> Self {
        let mut walker = Walker { disk, scope, filters: Vec::new(), tree: Self::default() };
        walker.visit(".", &Arc::default(), None);
        let mut tree = walker.tree;
        for settings in tree.settings.clone() {
            tree.setting_errors.extend_from_slice(&settings.errors);
            let environments = settings.environments(disk).map_err(|errors| tree.setting_errors.extend(errors));
            for environment in environments.unwrap_or_default() {
                let folder = tree.folder(&environment.folder, &settings);
                folder.is_module = true;
                folder.environments.push(environment);
            }
        }
        tree
    }

    fn folder(&mut self, path: &str, settings: &Arc<Settings>) -> &mut Folder {
        let new = |path: &ArcStr| Folder { path: path.clone(), settings: settings.clone(), ..Folder::default() };
        self.folders.entry(path.into()).or_insert_with_key(new)
    }
}

/// The patterns of one file, which are named from its folder.
struct Filter {
    folder: String,
    patterns: Gitignore,
    /// Whether they are the settings' exclusions, which no `.gitignore` can undo.
    is_exclusion: bool,
}

struct Walker<'a> {
    disk: &'a Disk,
    scope: &'a Scope,
    /// Those of the folders on the way here, the outermost first.
    filters: Vec<Filter>,
    tree: Tree,
}

impl Walker<'_> {
    /// `module` is the nearest module folder above.
    fn visit(&mut self, path: &str, outer_settings: &Arc<Settings>, module: Option<&str>) {
        let entries = self.entries(path);
        let has = |wanted| entries.iter().any(|(name, _)| name == wanted);
        let outer_filters = self.filters.len();
        if has(".gitignore") {
            self.read_gitignore(path);
        }
        let own_settings = if has(settings::FILE_NAME) { self.read_settings(path) } else { None };
        let settings = own_settings.as_ref().unwrap_or(outer_settings);

        let (directories, files): (Vec<_>, Vec<_>) = entries.iter().partition(|(_, kind)| kind.is_dir());
        let is_module = self.add_files(path, &files, settings, module);
        let module = if is_module { Some(path) } else { module };
        for (name, _) in directories {
            let inner = config::join(path, name);
            let is_left_out = || SKIPPED.contains(&name.as_str()) || self.is_ignored(&inner, true);
            // A folder that is asked for by name is entered even if it is ignored.
            if self.scope.leads_to_folder(&inner) || self.scope.needs_all_of(path) && !is_left_out() {
                self.visit(&inner, settings, module);
            }
        }
        self.filters.truncate(outer_filters);
        self.tree.directories.push(path.to_owned());
    }

    /// By name. A link to a folder counts as a file, so no walk leaves the repository or goes round in a loop.
    fn entries(&mut self, path: &str) -> Vec<(String, FileType)> {
        let describe = |entry: fs::DirEntry| Some((entry.file_name().into_string().ok()?, entry.file_type().ok()?));
        let mut entries = match fs::read_dir(self.disk.folder().join(path)) {
            Ok(entries) => Vec::from_iter(entries.flatten().filter_map(describe)),
            Err(cause) => {
                let detail = format!("{path} cannot be read: {cause}.");
                self.tree.errors.push(Diagnostic::error(Code::UnreadableModuleDirectory, detail));
                Vec::new()
            }
        };
        entries.sort_unstable_by(|left, right| left.0.cmp(&right.0));
        entries
    }

    /// Takes note of the files of one folder, and says whether it is a module.
    fn add_files(
        &mut self,
        path: &str,
        files: &[&(String, FileType)],
        settings: &Arc<Settings>,
        module_above: Option<&str>,
    ) -> bool {
        let links = files.iter().filter(|(_, kind)| kind.is_symlink());
        self.tree.links.extend(links.map(|(name, _)| config::join(path, name)));

        let of_kind = |kind| files.iter().filter(move |(name, _)| FileKind::of(name) == Some(kind));
        let kept = |kind| {
            let paths = of_kind(kind).map(|(name, _)| config::join(path, name));
            paths.filter(|file| !self.is_ignored(file, false))
        };
        let is_module = kept(FileKind::Configuration).next().is_some();
        let (test_files, var_files) = (Vec::from_iter(kept(FileKind::Test)), Vec::from_iter(kept(FileKind::Variables)));

        self.tree.var_files.extend(var_files);
        if is_module {
            let folder = self.tree.folder(path, settings);
            folder.is_module = true;
            // Var files are often ignored, and Terraform loads them all the same.
            folder.has_auto_files = of_kind(FileKind::AutoVariables).next().is_some();
        }
        if !test_files.is_empty() {
            let owner = if is_module { path } else { module_above.unwrap_or_else(|| above_tests(path)) };
            self.tree.folder(owner, settings).test_files.extend(test_files);
        }
        is_module
    }

    fn read_gitignore(&mut self, folder: &str) {
        let Ok(bytes) = self.disk.read(&config::join(folder, ".gitignore")) else { return };
        let mut builder = GitignoreBuilder::new(".");
        for line in String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').lines() {
            // Git passes over a line that is no pattern, too.
            _ = builder.add_line(None, line);
        }
        let filter = |patterns| Filter { folder: folder.to_owned(), patterns, is_exclusion: false };
        self.filters.extend(builder.build().map(filter));
    }

    fn read_settings(&mut self, folder: &str) -> Option<Arc<Settings>> {
        let settings = Arc::new(Settings::read(self.disk, self.disk, folder)?);
        let filter = |patterns| Filter { folder: folder.to_owned(), patterns, is_exclusion: true };
        self.filters.extend(settings.excluded.clone().map(filter));
        self.tree.settings.push(settings.clone());
        Some(settings)
    }

    /// As in git, the innermost file with a pattern for the path decides.
    fn is_ignored(&self, path: &str, is_folder: bool) -> bool {
        let answer = |filter: &Filter| {
            let inner = if filter.folder == "." { path } else { &path[filter.folder.len() + 1..] };
            let found = filter.patterns.matched(inner, is_folder);
            if found.is_none() { None } else { Some(found.is_ignore()) }
        };
        [true, false].into_iter().any(|is_exclusion| {
            let filters = self.filters.iter().rev().filter(|filter| filter.is_exclusion == is_exclusion);
            filters.filter_map(answer).next().unwrap_or(false)
        })
    }
}

/// Where Terraform would be run for test files that have no module above them.
fn above_tests(folder: &str) -> &str {
    let tests = paths::ancestors(folder).find(|path| paths::file_name(path) == "tests");
    tests.map_or(folder, paths::parent)
}
