//! The schema of a resource type, or of a block inside one.

use std::sync::{Arc, OnceLock};

use hclvm_vm::types::Type;
use hclvm_vm::value::{Shape, Value};

/// The attributes and nested blocks of one kind of object.
#[derive(Debug)]
pub struct Schema {
    shape: Shape,
    /// In the order of the shape's names.
    members: Box<[Member]>,
    ty: Type,
    /// Whether any member is sensitive, at any depth.
    pub(crate) has_sensitive: bool,
    /// Whether any is write-only.
    pub(crate) has_write_only: bool,
    /// See [`Schema::unknown`].
    unknown: OnceLock<Value>,
}

/// One attribute, or one kind of nested block.
#[derive(Debug)]
pub struct Member {
    /// The type of its value.
    pub ty: Type,
    /// Who sets it.
    pub usage: Usage,
    /// Whether Terraform marks its value.
    pub is_sensitive: bool,
    /// Whether it is sent to the provider and never stored, so that it reads as null.
    pub is_write_only: bool,
    /// Its objects, if they have a schema of their own.
    pub nested: Option<Nested>,
    /// See [`Member::as_blocks`].
    implied_blocks: OnceLock<Option<Nested>>,
}

/// Who sets a member.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Usage {
    /// The configuration must.
    Required,
    /// The configuration may.
    Optional,
    /// The configuration may, and the provider does otherwise.
    OptionalComputed,
    /// Only the provider.
    Computed,
    /// The configuration, as nested blocks.
    Blocks {
        /// The fewest that it must write.
        min: u32,
        /// The most that it may write.
        max: Option<u32>,
    },
}

/// The objects of a nested block or a nested attribute.
#[derive(Clone, Debug, PartialEq)]
pub struct Nested {
    /// How they are held.
    pub nesting: Nesting,
    /// The schema of each.
    pub schema: Arc<Schema>,
}

/// How nested objects are held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Nesting {
    /// One object, or null.
    Single,
    /// One object, whose members are unset if it is left out.
    Group,
    /// A list.
    List,
    /// A set.
    Set,
    /// A map, by each block's label.
    Map,
}

/// The signature of a provider's function.
#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    /// The parameters that every call gives.
    pub parameters: Vec<Parameter>,
    /// The one that takes any further arguments.
    pub variadic: Option<Parameter>,
    /// The type of the result.
    pub result: Type,
}

/// What one argument of a provider's function must be.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    /// The type that it is converted to.
    pub ty: Type,
    /// Whether it may be null.
    pub is_nullable: bool,
}

impl Schema {
    pub(super) fn new(members: Vec<(Value, Member)>) -> Self {
        let (shape, members) = Shape::sort(members);
        let ty = Type::object_of(shape.clone(), members.iter().map(|member| member.ty.clone()));
        Self::of_type(shape, members, ty)
    }

    fn of_type(shape: Shape, members: Vec<Member>, ty: Type) -> Self {
        let nested = || members.iter().filter_map(|member| member.nested.as_ref());
        let has_sensitive = members.iter().any(|it| it.is_sensitive) || nested().any(|it| it.schema.has_sensitive);
        let has_write_only = members.iter().any(|it| it.is_write_only) || nested().any(|it| it.schema.has_write_only);
        Self { shape, members: members.into(), ty, has_sensitive, has_write_only, unknown: OnceLock::new() }
    }

    /// The names of the members.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The type of an object of this schema.
    pub fn ty(&self) -> &Type {
        &self.ty
    }

    /// The member with this name.
    pub fn member(&self, name: &str) -> Option<&Member> {
        self.find(name).map(|(_, member)| member)
    }

    /// The same, with its position.
    pub(crate) fn find(&self, name: &str) -> Option<(usize, &Member)> {
        self.shape.position_of(name).map(|position| (position, &self.members[position]))
    }

    /// Each name with its member, sorted.
    pub fn members(&self) -> impl ExactSizeIterator<Item = (&str, &Member)> + Clone {
        self.shape.names().zip(&self.members)
    }

    /// An object of which only the types are known.
    pub(crate) fn unknown(&self) -> &Value {
        self.unknown.get_or_init(|| self.object(self.members.iter().map(|member| Value::unknown(member.ty.clone()))))
    }

    /// The object with these values, one for each member.
    pub(crate) fn object(&self, values: impl IntoIterator<Item = Value, IntoIter: ExactSizeIterator>) -> Value {
        Value::object_of(self.shape.clone(), values)
    }
}

impl Member {
    pub(super) fn plain(ty: Type, usage: Usage) -> Self {
        Self { ty, usage, is_sensitive: false, is_write_only: false, nested: None, implied_blocks: OnceLock::new() }
    }

    pub(super) fn holding(nested: Nested, usage: Usage) -> Self {
        Self { nested: Some(nested.clone()), ..Self::plain(nested.ty(), usage) }
    }

    pub(super) fn flagged(self, is_sensitive: bool, is_write_only: bool) -> Self {
        Self { is_sensitive, is_write_only, ..self }
    }

    /// Whether the provider sets it when the configuration does not.
    pub fn is_computed(&self) -> bool {
        matches!(self.usage, Usage::OptionalComputed | Usage::Computed)
    }

    /// Whether it is sensitive or write-only, or holds something that is.
    pub(crate) fn may_hold_secret(&self) -> bool {
        let holds_secret = |nested: &Nested| nested.schema.has_sensitive || nested.schema.has_write_only;
        self.is_sensitive || self.is_write_only || self.nested.as_ref().is_some_and(holds_secret)
    }

    /// Whether it is a kind of block, and not an attribute.
    pub fn is_block(&self) -> bool {
        matches!(self.usage, Usage::Blocks { .. })
    }

    /// The blocks that may be written for it. A plain list or set of objects takes blocks too, as
    /// `aws_security_group.ingress` does, and all of their attributes are then optional.
    pub fn as_blocks(&self) -> Option<&Nested> {
        if self.nested.is_some() {
            return self.nested.as_ref().filter(|_| self.is_block());
        }
        let imply = || {
            let (nesting, element) = match &self.ty {
                Type::List(element) => (Nesting::List, element),
                Type::Set(element) => (Nesting::Set, element),
                _ => return None,
            };
            let Type::Object(object) = &**element else { return None };
            let members = object.types().iter().map(|ty| Self::plain(ty.clone(), Usage::Optional)).collect();
            let schema = Schema::of_type(object.shape().clone(), members, Type::clone(element));
            Some(Nested { nesting, schema: Arc::new(schema) })
        };
        self.implied_blocks.get_or_init(imply).as_ref()
    }

    /// Its value in a configuration that leaves it out.
    pub(crate) fn unset(&self) -> Value {
        match &self.nested {
            Some(nested) if self.is_block() => nested.gather(Vec::new()),
            _ => Value::null(self.ty.clone()),
        }
    }
}

impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        self.shape == other.shape && self.members == other.members
    }
}

impl PartialEq for Member {
    fn eq(&self, other: &Self) -> bool {
        let flags = |member: &Self| (member.usage, member.is_sensitive, member.is_write_only);
        flags(self) == flags(other) && self.ty == other.ty && self.nested == other.nested
    }
}

impl Nested {
    /// Whether it holds one object at most.
    pub fn is_single(&self) -> bool {
        matches!(self.nesting, Nesting::Single | Nesting::Group)
    }

    /// The objects in a value of this member. An unknown collection has none.
    pub(crate) fn objects<'v>(&self, value: &'v Value) -> &'v [Value] {
        if self.is_single() { std::slice::from_ref(value) } else { value.unmarked().elements().unwrap_or_default() }
    }

    /// Objects with an attribute of no fixed type may differ, so a tuple or an object holds them.
    fn ty(&self) -> Type {
        let object = self.schema.ty.clone();
        match self.nesting {
            Nesting::Single | Nesting::Group => object,
            _ if object.has_dynamic() => Type::Dynamic,
            Nesting::List => Type::list(object),
            Nesting::Set => Type::set(object),
            Nesting::Map => Type::map(object),
        }
    }

    /// The value that holds these blocks. Those of a map have labels, so only an empty one is made here.
    pub(crate) fn gather(&self, mut objects: Vec<Value>) -> Value {
        let (schema, ty) = (&self.schema, self.schema.ty.clone());
        match self.nesting {
            Nesting::Single | Nesting::Group if let Some(only) = objects.pop() => only,
            Nesting::Single => Value::null(ty),
            Nesting::Group => schema.object(schema.members.iter().map(Member::unset)),
            Nesting::Map => Value::map::<Value>(ty, []),
            Nesting::List | Nesting::Set if ty.has_dynamic() => Value::tuple(objects),
            Nesting::List => Value::list(ty, objects),
            Nesting::Set => Value::set(ty, objects),
        }
    }
}
