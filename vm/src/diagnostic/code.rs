//! The kinds of diagnostic.
//!
//! A name is a promise: reports, baselines and `hclvm:ignore` comments hold it, so it never changes.
//! A title may be reworded. It is Terraform's own where Terraform reports the same problem.

macro_rules! codes {
    ($($variant:ident = $name:literal, $title:literal;)*) => {
        /// The kind of a [`Diagnostic`](super::Diagnostic).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Code {
            $(#[doc = $title] $variant,)*
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The stable name, such as `invalid-index`.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// What a diagnostic of this kind is called, unless it has a more exact title.
            pub fn title(self) -> &'static str {
                match self { $(Self::$variant => $title,)* }
            }
        }
    };
}

impl Code {
    /// The code with this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|code| code.name() == name)
    }

    /// Whether such a diagnostic holds no value, nor any text that could be a secret which lacks its quotes.
    pub fn tells_only_names(self) -> bool {
        matches!(
            self,
            Self::ReferenceToUnavailableVariable
                | Self::ReferenceToUndeclaredInputVariable
                | Self::ReferenceToUndeclaredLocalValue
                | Self::ReferenceToUndeclaredModule
                | Self::ReferenceToUnknownRunBlock
                | Self::ReferenceToUnknownValue
                | Self::CallToUnknownFunction
                | Self::NotEnoughFunctionArguments
                | Self::TooManyFunctionArguments
        )
    }
}

codes! {
    // Conditions
    Validation = "validation", "Invalid value for variable";
    Precondition = "precondition", "Resource precondition failed";
    Postcondition = "postcondition", "Resource postcondition failed";
    Assert = "assert", "Check block assertion failed";
    Undecided = "undecided", "Undecided offline";

    // Evaluation
    AttemptToGetAttributeFromNullValue = "attempt-to-get-attribute-from-null-value", "Attempt to get attribute from null value";
    AttemptToIndexNullValue = "attempt-to-index-null-value", "Attempt to index null value";
    ConditionIsNull = "condition-is-null", "Condition is null";
    DuplicateObjectKey = "duplicate-object-key", "Duplicate object key";
    ErrorInFunctionCall = "error-in-function-call", "Error in function call";
    FileNotRead = "file-not-read", "File not read";
    InconsistentConditionalResultTypes = "inconsistent-conditional-result-types", "Inconsistent conditional result types";
    IncorrectConditionType = "incorrect-condition-type", "Incorrect condition type";
    IncorrectKeyType = "incorrect-key-type", "Incorrect key type";
    Interrupted = "interrupted", "Interrupted";
    InvalidExpandingArgumentValue = "invalid-expanding-argument-value", "Invalid expanding argument value";
    InvalidForCondition = "invalid-for-condition", "Invalid 'for' condition";
    InvalidFunctionArgument = "invalid-function-argument", "Invalid function argument";
    InvalidIndex = "invalid-index", "Invalid index";
    InvalidNestedSplatExpressions = "invalid-nested-splat-expressions", "Invalid nested splat expressions";
    InvalidObjectKey = "invalid-object-key", "Invalid object key";
    InvalidOperand = "invalid-operand", "Invalid operand";
    InvalidTemplateInterpolationValue = "invalid-template-interpolation-value", "Invalid template interpolation value";
    IterationOverNonIterableValue = "iteration-over-non-iterable-value", "Iteration over non-iterable value";
    IterationOverNullValue = "iteration-over-null-value", "Iteration over null value";
    LimitExceeded = "limit-exceeded", "Limit exceeded";
    MissingMapElement = "missing-map-element", "Missing map element";
    NotEnoughFunctionArguments = "not-enough-function-arguments", "Not enough function arguments";
    NullCondition = "null-condition", "Null condition";
    NullValueAsKey = "null-value-as-key", "Null value as key";
    OperationFailed = "operation-failed", "Operation failed";
    SplatOfNullValue = "splat-of-null-value", "Splat of null value";
    TooManyFunctionArguments = "too-many-function-arguments", "Too many function arguments";
    UnsupportedAttribute = "unsupported-attribute", "Unsupported attribute";

    // Syntax
    ArgumentOrBlockDefinitionRequired = "argument-or-block-definition-required", "Argument or block definition required";
    AttributeRedefined = "attribute-redefined", "Attribute redefined";
    DuplicateAttributeDefinition = "duplicate-attribute-definition", "Duplicate attribute definition";
    DuplicateObjectAttribute = "duplicate-object-attribute", "Duplicate object attribute";
    ExtraCharactersAfterExpression = "extra-characters-after-expression", "Extra characters after expression";
    ExtraCharactersAfterInterpolationExpression = "extra-characters-after-interpolation-expression", "Extra characters after interpolation expression";
    ExtraCharactersInTemplateDirective = "extra-characters-in-template-directive", "Extra characters in template directive";
    IncorrectJsonValueType = "incorrect-json-value-type", "Incorrect JSON value type";
    InvalidAttributeName = "invalid-attribute-name", "Invalid attribute name";
    InvalidBlockDefinition = "invalid-block-definition", "Invalid block definition";
    InvalidCharacter = "invalid-character", "Invalid character";
    InvalidEscapeSequence = "invalid-escape-sequence", "Invalid escape sequence";
    InvalidExpression = "invalid-expression", "Invalid expression";
    InvalidForDirective = "invalid-for-directive", "Invalid 'for' directive";
    InvalidForExpression = "invalid-for-expression", "Invalid 'for' expression";
    InvalidJson = "invalid-json", "Invalid JSON";
    InvalidLegacyIndexSyntax = "invalid-legacy-index-syntax", "Invalid legacy index syntax";
    InvalidMultiLineString = "invalid-multi-line-string", "Invalid multi-line string";
    InvalidNumberLiteral = "invalid-number-literal", "Invalid number literal";
    InvalidSingleArgumentBlockDefinition = "invalid-single-argument-block-definition", "Invalid single-argument block definition";
    InvalidTemplateDirective = "invalid-template-directive", "Invalid template directive";
    MissingArgumentSeparator = "missing-argument-separator", "Missing argument separator";
    MissingAttributeSeparator = "missing-attribute-separator", "Missing attribute separator";
    MissingCloseBracketOnIndex = "missing-close-bracket-on-index", "Missing close bracket on index";
    MissingCloseBracketOnSplatIndex = "missing-close-bracket-on-splat-index", "Missing close bracket on splat index";
    MissingClosingParenthesis = "missing-closing-parenthesis", "Missing closing parenthesis";
    MissingExpression = "missing-expression", "Missing expression";
    MissingFalseExpressionInConditional = "missing-false-expression-in-conditional", "Missing false expression in conditional";
    MissingFunctionName = "missing-function-name", "Missing function name";
    MissingItemSeparator = "missing-item-separator", "Missing item separator";
    MissingKeyValueSeparator = "missing-key-value-separator", "Missing key/value separator";
    MissingNewlineAfterDefinition = "missing-newline-after-definition", "Missing newline after definition";
    MissingOpenParenthesis = "missing-open-parenthesis", "Missing open parenthesis";
    NestedSplatExpressionNotAllowed = "nested-splat-expression-not-allowed", "Nested splat expression not allowed";
    RootValueMustBeObject = "root-value-must-be-object", "Root value must be object";
    UnbalancedParentheses = "unbalanced-parentheses", "Unbalanced parentheses";
    UnclosedConfigurationBlock = "unclosed-configuration-block", "Unclosed configuration block";
    UnexpectedElseDirective = "unexpected-else-directive", "Unexpected else directive";
    UnexpectedEndOfTemplate = "unexpected-end-of-template", "Unexpected end of template";
    UnexpectedEndforDirective = "unexpected-endfor-directive", "Unexpected endfor directive";
    UnexpectedEndifDirective = "unexpected-endif-directive", "Unexpected endif directive";
    UnsupportedOperator = "unsupported-operator", "Unsupported operator";
    UnterminatedComment = "unterminated-comment", "Unterminated comment";
    UnterminatedTemplateString = "unterminated-template-string", "Unterminated template string";

    // Expressions and types
    AmbiguousAttributeKey = "ambiguous-attribute-key", "Ambiguous attribute key";
    CallToUnknownFunction = "call-to-unknown-function", "Call to unknown function";
    FunctionCallsNotAllowed = "function-calls-not-allowed", "Function calls not allowed";
    InvalidDefaultValueForOptionalAttribute = "invalid-default-value-for-optional-attribute", "Invalid default value for optional attribute";
    InvalidTypeSpecification = "invalid-type-specification", "Invalid type specification";
    InvalidUseOfTypeFunction = "invalid-use-of-type-function", "Invalid use of type function";
    UnknownProviderFunction = "unknown-provider-function", "Unknown provider function";
    UnknownVariable = "unknown-variable", "Unknown variable";
    VariablesNotAllowed = "variables-not-allowed", "Variables not allowed";

    // Blocks
    ConditionInOverride = "condition-in-override", "Can't override conditions";
    CountWithForEach = "count-with-for-each", r#"Invalid combination of "count" and "for_each""#;
    DuplicateArgument = "duplicate-argument", "Duplicate argument";
    DuplicateCheck = "duplicate-check", "Duplicate check configuration";
    DuplicateLifecycleBlock = "duplicate-lifecycle-block", "Duplicate lifecycle block";
    DuplicateLocalValueDefinition = "duplicate-local-value-definition", "Duplicate local value definition";
    DuplicateModuleCall = "duplicate-module-call", "Duplicate module call";
    DuplicateOutputDefinition = "duplicate-output-definition", "Duplicate output definition";
    DuplicateProviderConfiguration = "duplicate-provider-configuration", "Duplicate provider configuration";
    DuplicateResource = "duplicate-resource", "Duplicate resource configuration";
    DuplicateVariableDeclaration = "duplicate-variable-declaration", "Duplicate variable declaration";
    ExtraneousDynamicContentBlock = "extraneous-dynamic-content-block", "Extraneous dynamic content block";
    ExtraneousJsonObjectProperty = "extraneous-json-object-property", "Extraneous JSON object property";
    ExtraneousLabel = "extraneous-label", "Extraneous label";
    FailedToReadFile = "failed-to-read-file", "Failed to read file";
    FailedToReadSchemas = "failed-to-read-schemas", "Failed to read schemas";
    FailedToWriteSchemas = "failed-to-write-schemas", "Failed to write schemas";
    FileOfAnotherEngine = "file-of-another-engine", "File not read by this engine";
    InvalidCharacterEncoding = "invalid-character-encoding", "Invalid character encoding";
    InvalidCheckBlockName = "invalid-check-block-name", "Invalid check block name";
    InvalidDataResourceName = "invalid-data-resource-name", "Invalid data resource name";
    InvalidDataSource = "invalid-data-source", "Invalid data source";
    InvalidDefaultValueForVariable = "invalid-default-value-for-variable", "Invalid default value for variable";
    InvalidEphemeralResourceName = "invalid-ephemeral-resource-name", "Invalid ephemeral resource name";
    InvalidModuleInstanceName = "invalid-module-instance-name", "Invalid module instance name";
    InvalidModuleSourceAddress = "invalid-module-source-address", "Invalid module source address";
    InvalidOutputName = "invalid-output-name", "Invalid output name";
    InvalidQuotedTypeConstraints = "invalid-quoted-type-constraints", "Invalid quoted type constraints";
    InvalidRegistryModuleSourceAddress = "invalid-registry-module-source-address", "Invalid registry module source address";
    InvalidVersionConstraint = "invalid-version-constraint", "Invalid version constraint";
    InvalidResourceName = "invalid-resource-name", "Invalid resource name";
    InvalidResourceType = "invalid-resource-type", "Invalid resource type";
    InvalidScopedDataSource = "invalid-scoped-data-source", "Invalid data source in a check block";
    InvalidVariableName = "invalid-variable-name", "Invalid variable name";
    MissingBaseLocalValueDefinitionToOverride = "missing-base-local-value-definition-to-override", "Missing base local value definition to override";
    MissingBaseOutputDefinitionToOverride = "missing-base-output-definition-to-override", "Missing base output definition to override";
    MissingBaseVariableDeclarationToOverride = "missing-base-variable-declaration-to-override", "Missing base variable declaration to override";
    MissingDataResourceToOverride = "missing-data-resource-to-override", "Missing data resource to override";
    MissingDynamicContentBlock = "missing-dynamic-content-block", "Missing dynamic content block";
    MissingEphemeralResourceToOverride = "missing-ephemeral-resource-to-override", "Missing ephemeral resource to override";
    MissingLabel = "missing-label", "Missing label";
    MissingModuleCallToOverride = "missing-module-call-to-override", "Missing module call to override";
    MovedObjectStillExists = "moved-object-still-exists", "Moved object still exists";
    RedundantMove = "redundant-move", "Redundant move statement";
    AmbiguousMoves = "ambiguous-moves", "Ambiguous move statements";
    ResourceTypeMismatch = "resource-type-mismatch", "Resource type mismatch";
    CyclicMoves = "cyclic-moves", "Cyclic dependency in move statements";
    InvalidAddress = "invalid-address", "Invalid address";
    InvalidProvisionerBlock = "invalid-provisioner-block", "Invalid provisioner block";
    InvalidReferenceFromDestroyProvisioner = "invalid-reference-from-destroy-provisioner", "Invalid reference from destroy provisioner";
    DuplicateImport = "duplicate-import", "Duplicate import configuration";
    InvalidImportBlock = "invalid-import-block", "Invalid import block";
    InvalidImportIdentity = "invalid-import-identity", "Invalid import identity argument";
    InvalidImportProvider = "invalid-import-provider", "Invalid import provider argument";
    InvalidActionBlock = "invalid-action-block", "Invalid action block";
    InvalidActionTrigger = "invalid-action-trigger", "Invalid action_trigger block";
    InvalidProviderAlias = "invalid-provider-alias", "Invalid provider configuration alias";
    MissingProviderConfiguration = "missing-provider-configuration", "Provider configuration not present";
    ReservedBlockTypeNameInProviderBlock = "reserved-block-type-name-in-provider-block", "Reserved block type name in provider block";
    InvalidImportId = "invalid-import-id", "Invalid import id argument";
    RemovedObjectStillExists = "removed-object-still-exists", "Removed resource still exists";
    ImportTargetDoesNotExist = "import-target-does-not-exist", "Configuration for import target does not exist";
    InstanceCannotBeDestroyed = "instance-cannot-be-destroyed", "Instance cannot be destroyed";
    MissingRequiredArgument = "missing-required-argument", "Missing required argument";
    MissingResourceToOverride = "missing-resource-to-override", "Missing resource to override";
    MultipleDataResourceBlocks = "multiple-data-resource-blocks", "Multiple data resource blocks";
    PostconditionsAreNotAllowed = "postconditions-are-not-allowed", "Postconditions are not allowed";
    ReadOnlyAttribute = "read-only-attribute", "Attribute is read-only";
    ReservedArgumentNameInProviderBlock = "reserved-argument-name-in-provider-block", "Reserved argument name in provider block";
    ReservedBlockTypeNameInModuleBlock = "reserved-block-type-name-in-module-block", "Reserved block type name in module block";
    NoSchema = "no-schema", "Arguments not checked";
    SchemaMayDiffer = "schema-may-differ", "Undecided without the exact schema";
    RootModuleOutputDeprecated = "root-module-output-deprecated", "Root module output deprecated";
    SecretConstVariable = "secret-const-variable", "Const variable cannot be secret";
    StaleSchemaSnapshot = "stale-schema-snapshot", "Stale schema snapshot";
    UnexpectedBlock = "unexpected-block", "Unexpected block";
    UnknownModuleSource = "unknown-module-source", "Unknown module source";
    UnsuitableValueType = "unsuitable-value-type", "Unsuitable value type";
    UnsupportedArgument = "unsupported-argument", "Unsupported argument";
    UnsupportedBlockType = "unsupported-block-type", "Unsupported block type";
    UnsupportedCoreVersion = "unsupported-core-version", "Unsupported Terraform Core version";
    UnsupportedOverride = "unsupported-override", "Unsupported override";
    ZeroAssertBlocks = "zero-assert-blocks", "Zero assert blocks";

    // References and modules
    ConstantCondition = "constant-condition", "Condition refers to nothing";
    CountOutsideCountedBlock = "count-outside-counted-block", r#"Reference to "count" in non-counted context"#;
    Cycle = "cycle", "Cycle";
    EachWithoutForEach = "each-without-for-each", r#"Reference to "each" in context without for_each"#;
    InvalidAttribute = "invalid-attribute", "Invalid attribute";
    InvalidDependsOnReference = "invalid-depends-on-reference", "Invalid depends_on reference";
    InvalidReference = "invalid-reference", "Invalid reference";
    InvalidReferenceInVariableValidation = "invalid-reference-in-variable-validation", "Invalid reference in variable validation";
    InvalidSelfReference = "invalid-self-reference", r#"Invalid "self" reference"#;
    InvalidVariableValidationCondition = "invalid-variable-validation-condition", "Invalid variable validation condition";
    MissingResourceInstanceKey = "missing-resource-instance-key", "Missing resource instance key";
    ModuleNotInstalled = "module-not-installed", "Module not installed";
    MoreProblems = "more-problems", "More problems";
    NoConfigurationFiles = "no-configuration-files", "No configuration files";
    ReferenceToScopedResource = "reference-to-scoped-resource", "Reference to scoped resource";
    ReferenceToUndeclaredDataSource = "reference-to-undeclared-data-source", "Reference to undeclared resource";
    ReferenceToUndeclaredInputVariable = "reference-to-undeclared-input-variable", "Reference to undeclared input variable";
    ReferenceToUndeclaredLocalValue = "reference-to-undeclared-local-value", "Reference to undeclared local value";
    ReferenceToUndeclaredModule = "reference-to-undeclared-module", "Reference to undeclared module";
    ReferenceToUndeclaredResource = "reference-to-undeclared-resource", "Reference to undeclared resource";
    ReservedSymbolName = "reserved-symbol-name", "Reserved symbol name";
    SelfReferencingLocalValue = "self-referencing-local-value", "Self-referencing local value";
    SelfReferentialBlock = "self-referential-block", "Self-referential block";
    SelfReferentialCondition = "self-referential-condition", "Invalid reference in condition";
    UnexpectedResourceInstanceKey = "unexpected-resource-instance-key", "Unexpected resource instance key";
    UnreadableModuleDirectory = "unreadable-module-directory", "Unreadable module directory";

    // Inputs and runs
    AttributeNotDeclared = "attribute-not-declared", "Attribute not declared";
    DigitsLost = "digits-lost", "Digits lost";
    DataForNoInstance = "data-for-no-instance", "Data for no instance";
    EphemeralOutputNotAllowed = "ephemeral-output-not-allowed", "Ephemeral output not allowed";
    EphemeralValueNotAllowed = "ephemeral-value-not-allowed", "Ephemeral value not allowed";
    ErroredPlan = "errored-plan", "The plan has errors";
    FailedToReadDataFile = "failed-to-read-data-file", "Failed to read data file";
    FailedToReadStateOrPlan = "failed-to-read-state-or-plan", "Failed to read state or plan";
    FailedToReadVariablesFile = "failed-to-read-variables-file", "Failed to read variables file";
    IncorrectAttributeValueType = "incorrect-attribute-value-type", "Incorrect attribute value type";
    IncorrectValueType = "incorrect-value-type", "Incorrect value type";
    InvalidAttributeValue = "invalid-attribute-value", "Invalid attribute value";
    InvalidConditionResult = "invalid-condition-result", "Invalid condition result";
    InvalidCountArgument = "invalid-count-argument", "Invalid count argument";
    InvalidDataFile = "invalid-data-file", "Invalid data file";
    InvalidDynamicForEachValue = "invalid-dynamic-for-each-value", "Invalid dynamic for_each value";
    InvalidEnabledArgument = "invalid-enabled-argument", "Invalid enabled argument";
    InvalidErrorMessage = "invalid-error-message", "Invalid error message";
    InvalidForEachArgument = "invalid-for-each-argument", "Invalid for_each argument";
    InvalidForEachSetArgument = "invalid-for-each-set-argument", "Invalid for_each set argument";
    InvalidOutputValue = "invalid-output-value", "Invalid output value";
    InvalidUseOfEphemeralValue = "invalid-use-of-ephemeral-value", "Invalid use of ephemeral value";
    InvalidValueForInputVariable = "invalid-value-for-input-variable", "Invalid value for input variable";
    InvalidVarOption = "invalid-var-option", "Invalid -var option";
    InvalidVariableValidationResult = "invalid-variable-validation-result", "Invalid variable validation result";
    ModuleSourceHasChanged = "module-source-has-changed", "Module source has changed";
    NoSuchModuleInstance = "no-such-module-instance", "No such module instance";
    NoValueForRequiredVariable = "no-value-for-required-variable", "No value for required variable";
    OutputRefersToSensitiveValues = "output-refers-to-sensitive-values", "Output refers to sensitive values";
    RequiredVariableNotSet = "required-variable-not-set", "Required variable not set";
    SecretInErrorMessage = "secret-in-error-message", "Error message refers to secret values";
    ValueForUndeclaredVariable = "value-for-undeclared-variable", "Value for undeclared variable";
    VariableDeclarationInTfvarsFile = "variable-declaration-in-tfvars-file", "Variable declaration in .tfvars file";
    WrongNumberOfBlocks = "wrong-number-of-blocks", "Wrong number of blocks";

    // Tests
    CheckBlockAssertionKnownAfterApply = "check-block-assertion-known-after-apply", "Check block assertion known after apply";
    DuplicateOverrideBlock = "duplicate-override-block", "Duplicate override block";
    DuplicateProviderBlock = "duplicate-provider-block", "Duplicate provider block";
    DuplicateRunBlockNames = "duplicate-run-block-names", r#"Duplicate "run" block names"#;
    DuplicateVariableBlockNames = "duplicate-variable-block-names", r#"Duplicate "variable" block names"#;
    ExpectedFailureWhilePlanning = "expected-failure-while-planning", "Expected failure while planning";
    FailedToComputeAttribute = "failed-to-compute-attribute", "Failed to compute attribute";
    FailedToReadMockDataDirectory = "failed-to-read-mock-data-directory", "Failed to read mock data directory";
    InvalidConditionRun = "invalid-condition-run", "Invalid condition run";
    InvalidExpectFailuresReference = "invalid-expect-failures-reference", "Invalid `expect_failures` reference";
    InvalidKeyword = "invalid-keyword", "Invalid keyword";
    InvalidOverrideTarget = "invalid-override-target", "Invalid override target";
    InvalidRunBlockName = "invalid-run-block-name", "Invalid run block name";
    InvalidValuesAttribute = "invalid-values-attribute", "Invalid values attribute";
    MissingExpectedFailure = "missing-expected-failure", "Missing expected failure";
    MissingProviderDefinition = "missing-provider-definition", "Missing provider definition";
    MockedEphemeralResource = "mocked-ephemeral-resource", "No ephemeral resource types in mock providers";
    MultipleBlocks = "multiple-blocks", "Multiple blocks";
    NoTestFiles = "no-test-files", "No test files";
    ReferenceToUnavailableVariable = "reference-to-unavailable-variable", "Reference to unavailable variable";
    ReferenceToUndeclaredOutputValue = "reference-to-undeclared-output-value", "Reference to undeclared output value";
    ReferenceToUnknownRunBlock = "reference-to-unknown-run-block", "Reference to unknown run block";
    ReferenceToUnknownValue = "reference-to-unknown-value", "Reference to unknown value";
    TestDirectoryDoesNotExist = "test-directory-does-not-exist", "Test directory does not exist";
    UnknownConditionValue = "unknown-condition-value", "Unknown condition value";
    UnknownTestFile = "unknown-test-file", "Unknown test file";

    // Queries and the command line
    FailedToReadEntry = "failed-to-read-entry", "Failed to read entry";
    FailedToReadExpression = "failed-to-read-expression", "Failed to read expression";
    FailedToWriteTests = "failed-to-write-tests", "Failed to write tests";
    InvalidAssignment = "invalid-assignment", "Invalid assignment";
    InvalidBase = "invalid-base", "Invalid base";
    InvalidCommand = "invalid-command", "Invalid command";
    InvalidSetting = "invalid-setting", "Invalid setting";
    NoValidInputFound = "no-valid-input-found", "No valid input found";
    NothingToExplain = "nothing-to-explain", "Nothing to explain";
    NothingToUnset = "nothing-to-unset", "Nothing to unset";
    RuleNotCovered = "rule-not-covered", "Rule not covered";
    UnknownAddress = "unknown-address", "Unknown address";
    UnknownCommand = "unknown-command", "Unknown command";
    UnknownName = "unknown-name", "Unknown name";
    ValueCannotBePrinted = "value-cannot-be-printed", "Value cannot be printed";

    // Lints
    CanIgnoresResult = "can-ignores-result", "can() ignores the result of its test";
    DefaultNeverUsed = "default-never-used", "Fallback is never used";
    SplatOnMap = "splat-on-map", "Splat on a map";
    NeverEqual = "never-equal", "Values are never equal";
    InvalidRegex = "invalid-regex", "Invalid regular expression";
    AlwaysRaises = "always-raises", "Expression always raises an error";
    NotABool = "not-a-bool", "Condition is not a bool";
    UnguardedNull = "unguarded-null", "Value may be null";
    LoopNameInMessage = "loop-name-in-message", "Loop variable in error message";
    DefaultFails = "default-fails", "Default fails its own validation";
    NeedsNewerTerraform = "needs-newer-terraform", "Expression needs a newer Terraform";
    UnknownFunction = "unknown-function", "Function does not exist";
    InconsistentArms = "inconsistent-arms", "Arms share no type";
    EmptyFallback = "empty-fallback", "Fallback is empty";
    AlwaysTrue = "always-true", "The types decide this test";
    UnguardedIndex = "unguarded-index", "Instance may not exist";

    // What `lint --fix` did
    Corrected = "corrected", "Corrected";
    CorrectionMayChangeResults = "correction-may-change-results", "Corrected, which may change a result";
    FailedToWriteFile = "failed-to-write-file", "Failed to write file";
}

#[cfg(test)]
mod tests {
    use super::Code;

    #[test]
    fn no_two_codes_share_a_name() {
        for &code in Code::ALL {
            assert_eq!(Code::named(code.name()), Some(code));
        }
    }
}
