//! Seeded: plants a secret in each place where AWS or a template can put one, and looks for it in all that deploywatch
//! prints, signals, logs and stores.

use deploywatch_tests::bed::SERVICE;
use fastrand::Rng;

use crate::common::*;
use crate::gate::GATE;

const TYPE: &str = "Test::Private::Thing";

/// The secrets that one test has planted.
struct Planted {
    rng: Rng,
    /// The place of each, and the letters by which it is found however it has been escaped.
    marks: Vec<(String, String)>,
}

impl Planted {
    fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), marks: Vec::new() }
    }

    /// A new secret that has one of these characters in it.
    fn secret(&mut self, place: &str, characters: &str) -> String {
        let [head, tail] =
            [(); 2].map(|()| (0..self.rng.usize(8..20)).map(|_| self.rng.alphanumeric()).collect::<String>());
        self.marks.extend([&head, &tail].map(|mark| (place.to_owned(), mark.clone())));
        format!("{head}{}{tail}", self.rng.choice(characters.chars().collect::<Vec<_>>()).unwrap())
    }

    fn text(&mut self, place: &str) -> String {
        self.secret(place, "-\"\\/ ~é$")
    }

    /// A URL with a secret in one of the parts that can hold one.
    fn url(&mut self, place: &str) -> String {
        let forms = [
            "https://bucket.s3.amazonaws.com/key?X-Amz-Expires=60&X-Amz-Signature=SECRET",
            "https://bucket.s3.amazonaws.com/key?AWSAccessKeyId=SECRET&Expires=1",
            "https://bucket.s3.amazonaws.com/key?Expires=1&amp;Signature=SECRET",
            "https://host.example.com/?X-Amz-Security-Token=SECRET",
            "postgres://admin:SECRET@db.example.com:5432/shop",
            "https://SECRET@git.example.com/shop.git",
        ];
        self.rng.choice(forms).unwrap().replace("SECRET", &self.secret(place, "-_~"))
    }

    #[track_caller]
    fn assert_absent(&self, surface: &str, text: &str) {
        for (place, mark) in &self.marks {
            assert!(!text.contains(mark), "the secret in {place} is in {surface}: {text}");
        }
    }

    /// Runs the CLI as a step of GitHub Actions. Looks in its output and in the job summary, and returns its output.
    #[track_caller]
    fn run(&self, shell: &Shell, line: &str, code: i32) -> String {
        let summary = file("");
        let ran = shell
            .with("GITHUB_ACTIONS", "true")
            .with("GITHUB_STEP_SUMMARY", summary.to_str().unwrap())
            .deploywatch(line);
        let printed = [ran.exits(code), &ran.stderr, &std::fs::read_to_string(summary).unwrap()].concat();
        self.assert_absent(line, &printed);
        printed
    }
}

/// Properties with a new secret in each place that holds one without saying so.
fn properties(planted: &mut Planted) -> Value {
    json!({
        "Name": "app",
        "Endpoint": planted.url("a URL"),
        "AdminPassword": planted.text("a value with a secret's name"),
        "Environment": {"STRIPE_KEY": planted.text("a free-form map")},
        "Variables": [{"Name": "DB_PASS", "Value": planted.text("a list of names and values")}],
        "Settings": json!({"db": {"pass": planted.text("a JSON text")}}).to_string(),
    })
}

/// A template that declares such properties, and uses `NoEcho` parameters in the others.
fn template(planted: &mut Planted) -> Value {
    let mut declared = properties(planted);
    declared["Seed"] = planted.text("a write-only value").into();
    declared["Description"] = json!({"Fn::Sub": "made with ${Plain}"});
    declared["Hosts"] = json!(["a", {"Ref": "Member"}]);
    declared["Routes"] = json!({"Fn::Sub": r#"{"${Key}": {"weight": 1}}"#});
    let values = [
        ("Plain", planted.text("NoEcho")),
        ("Member", planted.text("NoEcho in a list")),
        ("Key", planted.secret("NoEcho as a key", "-/~")),
    ];
    let parameters: Value =
        values.into_iter().map(|(name, value)| (name, json!({"NoEcho": true, "Default": value}))).collect();
    json!({"Parameters": parameters, "Resources": {"Thing": {"Type": TYPE, "Properties": declared}}})
}

#[test]
fn no_secret_of_a_template_or_a_resource_is_printed() {
    for seed in 0..6 {
        let ((simulator, shell), mut planted) = (simulated(), Planted::new(seed));
        let [previous, desired] = [(); 2].map(|()| template(&mut planted));
        let [previous_file, desired_file] =
            [&previous, &desired].map(|template| file(template.to_string()).display().to_string());
        planted.run(&shell, &format!("apply {TYPE} --yes --desired {previous_file}"), 0);
        let changed_by_hand = properties(&mut planted);
        for model in simulator.state().registry.values_mut() {
            model.as_object_mut().unwrap().extend(changed_by_hand.as_object().unwrap().clone());
        }
        let about = format!("{TYPE} --identifier app --desired {desired_file}");
        let token = simulator.state().begun[0].resource.name.clone();
        // The previous template's secrets are still live, and only `--previous` says that they are secrets.
        let differences = planted.run(&shell, &format!("plan {about} --previous {previous_file}"), 0);
        for path in
            ["/Endpoint", "/Environment/STRIPE_KEY", "/Variables", "/Settings", "/Description", "/Hosts", "/Routes"]
        {
            assert!(differences.contains(path), "{path}: {differences}");
        }
        simulator.state().registry.values_mut().for_each(|model| model["Routes"] = json!("{}"));
        planted.run(&shell, &format!("diff {about}"), 1);
        planted.run(&shell, &format!("diff {about} --json"), 1);
        planted.run(&shell, &format!("wait request {token} --verify {desired_file}"), 8);

        // A resource handler can quote all that it was sent.
        let sent =
            serde_json::to_string(&[&desired["Resources"]["Thing"]["Properties"], &desired["Parameters"]]).unwrap();
        simulator.script(
            "app",
            Deploy {
                reason: format!("Invalid request: {sent}"),
                ..Deploy::of(Kind::Request, "app").lasting(1).failing(1)
            },
        );
        for format in ["", "--json"] {
            let failed = planted.run(&shell, &format!("apply {about} --previous {previous_file} --yes {format}"), 1);
            assert!(failed.contains("Invalid request"), "{failed}");
        }
    }
}

#[test]
fn no_secret_of_a_failure_or_an_output_is_printed_signalled_logged_or_stored() {
    let (bed, mut planted) = (Bed::start(""), Planted::new(0));
    let failing = |kind: Kind| {
        let reason = format!("cannot fetch {} or {}", planted.url(kind.as_str()), planted.url(kind.as_str()));
        bed.simulator.begin(Deploy { reason, ..Deploy::of(kind, "planted").lasting(2).failing(3) })
    };
    let deploys = Kind::ALL.map(failing);
    let output = planted.secret("a stack's output", "-");
    let stack = json!({
        "Parameters": {"Password": {"Type": "String", "NoEcho": true, "Default": output}},
        "Resources": {"Handle": {"Type": "AWS::CloudFormation::WaitConditionHandle"}},
        "Outputs": {"Login": {"Value": {"Ref": "Password"}}},
    });
    bed.api.query("cloudformation", "CreateStack", &[("StackName", "outputs"), ("TemplateBody", &stack.to_string())]);

    std::thread::scope(|scope| {
        for deploy in &deploys {
            let (planted, bed, target) = (&planted, &bed, format!("{} {}", deploy.resource.kind, deploy.resource.name));
            scope.spawn(move || {
                planted.run(
                    &bed.client(),
                    &format!("wait {target} --since 5m --quiet-for 0s"),
                    deploy.exit().code().into(),
                );
                planted.run(&bed.shell, &format!("status {target} --json"), deploy.exit().code().into());
                planted.run(&bed.client(), &format!("history {target} --json"), 0);
                bed.signal(deploy);
            });
        }
    });
    for shell in [bed.client(), bed.shell.clone()] {
        assert!(planted.run(&shell, "wait stack outputs --since 5m", 0).contains("Login"));
        // Whoever asks for the outputs, and may read them, still gets them.
        assert_eq!(shell.deploywatch("wait stack outputs --since 5m --json").json(0)["outputs"]["Login"], output);
    }
    let answer = bed.api.invoke(GATE, &json!({"kind": "stack", "target": "outputs", "since": "5m"}));
    assert_eq!(answer["report"]["outputs"]["Login"], output, "{answer}");
    assert_eq!(eventually("the signal", || bed.signals_on("outputs").pop())["output_keys"], json!(["Login"]));

    let published: Value = bed
        .simulator
        .state()
        .calls
        .iter()
        .filter(|call| call.action == "Publish")
        .map(|call| call.input.clone())
        .collect();
    let table = bed.api.json("dynamodb", "Scan", json!({"TableName": SERVICE}));
    for (surface, text) in [("the topics", published.to_string()), ("the table", table.to_string())] {
        assert!(text.matches("cannot fetch").count() > deploys.len(), "{surface}");
        planted.assert_absent(surface, &text);
    }
    planted.assert_absent("the logs", &bed.logs().join("\n"));
}
