//! Every difference between engines, with the release that brought it.

use super::{Engine, Family};

macro_rules! features {
    ($($variant:ident = $terraform:tt, $opentofu:tt, $description:literal;)*) => {
        /// Something that only some engines have.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Feature {
            $(#[doc = concat!("Has ", $description, ".")] $variant,)*
        }

        impl Feature {
            /// Every feature.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// What it is, as a noun phrase.
            pub fn description(self) -> &'static str {
                match self { $(Self::$variant => $description,)* }
            }

            /// The minor version that brought it.
            #[inline]
            pub(super) fn arrival(self, family: Family) -> Option<u8> {
                match (self, family) {
                    $((Self::$variant, Family::Terraform) => features!(@minor $terraform),)*
                    $((Self::$variant, Family::OpenTofu) => features!(@minor $opentofu),)*
                }
            }
        }
    };
    (@minor never) => { None };
    (@minor $minor:literal) => { Some($minor) };
}

impl Feature {
    /// The first release of a family that has it.
    pub fn first_engine(self, family: Family) -> Option<Engine> {
        self.arrival(family).map(|minor| Engine { family, minor })
    }
}

// The two columns are the minor versions of Terraform and of OpenTofu, which began at 1.6.
features! {
    // Expressions
    ShortCircuit = 12, 10, "`&&` and `||` that drop the errors of the side that does not decide";
    Refinements = 6, 6, "unknown values that are known not to be null, or to start with some text";
    UnknownObjectKeys = 13, never, "an index into an unknown object that is held to the object's type";
    Namespaces = 8, 7, "function names with `::`";
    EarlyProviderFunctions = never, 7, "an error for a function that its provider lacks, even where the call is caught";
    ConfiguredFunctions = never, 7, "functions whose provider is configured before they are called";
    Applying = 10, 11, "`terraform.applying`";
    ProviderFunctionsInTemplates = 8, never, "providers' functions in a template";
    TofuObject = never, 8, "`tofu.workspace`";

    // Functions
    StartsWith = 3, 6, "`startswith`, `endswith` and `timecmp`";
    StrContains = 5, 6, "`strcontains` and `plantimestamp`";
    IsSensitive = 8, 7, "`issensitive`";
    TemplateString = 9, 7, "`templatestring`";
    EphemeralAsNull = 10, 11, "`ephemeralasnull`";
    EphemeralAsNullForgets = never, 11, "an `ephemeralasnull` that keeps only the type of an unknown";
    Convert = 15, never, "`convert`";
    CidrContains = never, 7, "`cidrcontains`, `urldecode` and `base64gunzip`";
    NonSensitiveOfAny = 7, 7, "`nonsensitive` of a value that is not sensitive";
    NegativeElement = 10, 10, "`element` with a negative index";
    NegativeElementOfTuple = 12, 10, "`element` of a tuple with a negative index";
    UnknownSensitivity = 10, 11, "`issensitive` that waits for an unknown value";
    UnknownDespiteMark = never, 11, "`issensitive` that waits for an unknown value even if it is marked";
    UnknownsKeepMarks = 10, never, "`lookup`, file functions and conversions that keep the marks of an unknown";
    ContainsNull = 16, never, "`contains` that looks for null";
    MergeOfNullObjects = 16, never, "`merge` of nothing but null objects";
    FormatOfUntypedNull = 12, 10, "`format` of a null that has no type, and no unknown in its place";
    StrictYamlIntegers = 10, 6, "a `yamldecode` that takes `1_000`, `-0x10` and `+` for strings";
    LooseClassNames = 12, 10, "long names such as `\\p{Letter}` in a pattern, in either case";
    FreeTemplateString = never, 7, "`templatestring` of any expression, which may read files and give any type";
    NestedTemplates = never, 7, "templates that render templates";
    NullTemplates = never, 6, "templates whose result is null";
    WiderPatterns = never, 11, "`[!a]`, and braces around a `/`, in the pattern of `fileset`";
    TransposeBlamesArgument = never, 11, "a `transpose` that calls a null an invalid argument";

    // Blocks
    Moved = 1, 6, "`moved` blocks";
    MovesAcrossTypes = 8, 10, "moves from one resource type to another";
    Nullable = 1, 6, "a variable's `nullable`";
    Conditions = 2, 6, "preconditions and postconditions";
    ReplaceTriggeredBy = 2, 6, "`replace_triggered_by`";
    OptionalAttributes = 3, 6, "`optional` attributes";
    TerraformData = 4, 6, "`terraform_data`";
    Checks = 5, 6, "`check` blocks";
    Import = 5, 6, "`import` blocks";
    ImportForEach = 7, 7, "`for_each` in an `import` block";
    ImportIdentity = 12, 12, "`identity` in an `import` block";
    ImportsInModules = 15, never, "`import` blocks in a called module, which it ignores";
    ComputedImportKeys = never, 7, "keys in the `to` of an `import` block that read more than `each`";
    CheckedImportTargets = 9, 9, "an error for an import into any module or instance that does not exist";
    CheckedImportIds = 7, never, "an error for an import whose `id` is empty";
    StrictImports = never, 11, "errors for an import that is secret, null or repeated, or whose instance is only in the state";
    ReservedResourceTypes = 10, never, "an error for a word such as `var` or `path` as the resource type in a `moved` block";
    Removed = 7, 7, "`removed` blocks";
    RemovedLifecycle = 7, 10, "`lifecycle` in a `removed` block";
    Ephemeral = 10, 11, "ephemeral values";
    Actions = 14, never, "actions";
    DestroyActions = 16, never, "actions on destroy, `on_failure` and `caller`";
    Deprecation = 15, 10, "`deprecated`";
    NestedDeprecations = 15, never, "`ignore_nested_deprecations`";
    DeprecatedRootOutputs = never, 10, "`deprecated` on an output of the root module";
    Const = 15, 12, "`const` variables";
    OutputType = 15, never, "an output's `type`";
    Destroy = 16, 12, "`destroy` in a resource's `lifecycle`";
    Store = 16, never, "`store` in `terraform_data`";
    Enabled = never, 11, "`enabled` in a `lifecycle` block";
    ProviderForEach = never, 9, "`for_each` in a `provider` block";
    Encryption = never, 7, "the `encryption` block";
    Language = never, 12, "the `language` block";
    ComputedPreventDestroy = never, 12, "references in `prevent_destroy`";

    // Evaluation
    ValidationReferences = 9, 9, "validations that refer to anything but their own variable";
    ComputedSources = 15, 8, "references or functions in a module's `source` or `version`";
    EarlyVariables = never, 8, "sources that read the workspace, or variables that are not `const`";
    ComputedBackends = never, 8, "references or functions in a `backend` block";
    TypedConsole = 0, never, "a console that knows the types of a resource that is not in the state";
    TypedValidation = 15, never, "a validation pass that knows the types of single resources, and those that outputs declare";
    InstancesWithoutOutputs = 8, never, "a repeated module that has its instances even if it has no outputs";
    LateForEach = never, 6, "a resource's `for_each` whose errors wait for the plan";
    EphemeralCount = never, 11, "an ephemeral `count`";
    FirstFailureOnly = never, 6, "validations that stop at a variable's first failure or error";
    SecretMessageIsError = 12, 6, "an error for a validation's message that holds a secret";

    // Files
    TofuFiles = never, 8, "`.tofu` and `.tofutest.hcl` files";
    HiddenTestFiles = 13, never, "test files whose names start with a dot";

    // Tests
    Tests = 6, 6, "test files";
    TestsOfNothing = 6, never, "tests of a folder with no module";
    Mocks = 7, 8, "mocks and overrides";
    MockFolders = 7, never, "a mock's `source`";
    InstanceOverrides = 7, never, "an instance key in an override's `target`";
    OverrideDuring = 11, never, "`override_during`";
    StateKey = 11, never, "`state_key`";
    ParallelRuns = 12, never, "`parallel`, or the `test` block";
    TestVariableBlocks = 13, never, "`variable` blocks in a test file";
    ComputedMocks = 15, never, "functions in the values of a mock or an override";
    MockForEach = never, 11, "`for_each` in a `mock_provider` block";
    RepeatedRunNames = never, 6, "two runs of one name";
    TestGraph = 13, never, "test files that are checked whole before any run, and whose variables read each other";
    ModuleVariablesInTests = never, 6, "`variables` blocks that read the module's variables, and not the file's";
    TestInputsOfRoot = never, 6, "test inputs that are read once, as the root module declares them, for every test file";
    CallsInTestVariables = 6, 11, "functions in a test's `variables`";
    MarksInTestVariables = 6, never, "`sensitive()` in a test's `variables`";
    UnprotectedCleanUp = 14, 6, "tests that pass although their clean-up meets `prevent_destroy`";
    ProvidersDropErrors = 8, never, "a file's variable whose error is lost if a `provider` block reads it first";
    RequiredEphemerals = 10, never, "an error for a test that applies with an ephemeral variable unset";
    UnconvertedAssertions = never, 6, "assertions that see a variable as it was given";
    RunsInAssertions = 6, never, "`run.NAME` in an assertion";
    RunOutputsFromState = never, 6, "a `run.NAME` that lasts only while that run's state does";
    UnknownOutputs = 14, never, "assertions that see the unknown parts of an output as unknown, and not as null";
    UnknownOutputIsNull = never, 6, "assertions that see a wholly unknown output as null";
    MocksInPlans = never, 8, "mocked values that every plan knows";
    MocksInsideAttributes = 7, never, "mocks that fill in the objects of a nested attribute as they do blocks";
    RepeatableMocks = never, 8, "mocks that fill in each run afresh, with the same strings for each instance of a type";
    MocksKeepWriteOnly = never, 11, "mocks that keep the value of a write-only argument";
    NullMocks = never, 8, "an object that is mocked as null";
    StrictOverrides = never, 11, "errors for mocks and overrides that fit nothing";
    OverriddenModulesRun = never, 8, "overridden modules whose variables, locals and checks still run";
    OverriddenModulesNeedProviders = 7, never, "overridden modules whose providers are still configured";
    MissingFailureGoesOn = 12, never, "applies that only fail when an expected failure is missing";
}
