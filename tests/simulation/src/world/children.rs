//! The deployments that a deploy begins. A parent's `lasts`, `size` and `failures` are those of the whole, with its
//! children. AWS shows the parent itself as a success, and often as an early one.

use deploywatch_core::{Kind, Verb};

use super::{Course, Deploy};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Children {
    None,
    /// A stack changes a stack set. Its own `size` and `failures` are those of the set's instances.
    StackSet,
    /// A stack in express mode makes so many ECS services, and ends before them. The last one fails if the stack does.
    Services(u32),
    /// A baseline has accounts, or a provisioned product has stack instances.
    Accounts,
    /// A CodeDeploy deployment is followed by one for an instance that was launched meanwhile.
    FollowOn,
}

impl Deploy {
    /// The deploy as its own status shows it.
    pub fn own(&self) -> Self {
        let lasts = match self.children {
            Children::None => return self.clone(),
            // These end only when what they began has.
            Children::StackSet => self.lasts,
            Children::Accounts if self.resource.kind == Kind::ProvisionedProduct => self.lasts,
            Children::Services(_) | Children::Accounts | Children::FollowOn => self.lasts / 2,
        };
        Self { lasts, failures: 0, children: Children::None, ..self.clone() }
    }

    /// Whether it fails although its own status is a success.
    pub fn fails_in_child(&self) -> bool {
        self.children != Children::None && self.fails()
    }

    /// The children that are deploys of resources of their own. [`World::add`](super::World::add) adds them with their parent.
    pub fn child_deploys(&self) -> Vec<Self> {
        let (name, serial) = (self.resource.name.trim_start_matches("d-"), self.serial);
        let child = |kind: Kind, name: &str, from: u32, to: u32| Self {
            began: self.after(from),
            lasts: self.after(to).since(self.after(from)),
            silent: self.silent,
            ..Self::at(&self.resource.place, kind, name)
        };
        match self.children {
            Children::None | Children::Accounts => Vec::new(),
            Children::StackSet => {
                let set = child(Kind::StackSet, &format!("set{serial}-of-{name}"), 12, 70);
                vec![Self { size: self.size, failures: self.failures, variant: self.variant, ..set }]
            }
            Children::Services(count) => {
                let service = |index: u32| {
                    // The services end in turn, over the last quarter of the deploy.
                    let end = 100 - 25 * (count - 1 - index) / count;
                    let service = child(Kind::EcsService, &format!("{name}/late{serial}-{index}"), 12, end);
                    match self.fails() && index + 1 == count {
                        true => Self { course: Course::NoRollback, ..service.failing(1) },
                        false => service,
                    }
                };
                (0..count).map(service).collect()
            }
            Children::FollowOn => {
                let follow_on = child(Kind::CodeDeploy, &format!("{name}-follow-on"), 50, 100);
                let course = if self.fails() { Course::NoRollback } else { Course::Plain };
                vec![Self { verb: Verb::Update, size: 1, course, ..follow_on.failing(self.failures.min(1)) }]
            }
        }
    }

    /// The APIs without which its children cannot be judged.
    pub fn evidence_of_children(&self) -> Vec<&'static str> {
        self.child_deploys().iter().flat_map(|child| child.facts().evidence).copied().collect()
    }
}
