mod awscc;
mod diffs;
mod documents;
mod plans;
mod properties;
mod rules;
mod templates;
mod updates;

use serde_json::{Value, json};

use crate::{Context, Schema};

/// A type with one of everything.
fn schema() -> Schema {
    let (text, integer) = (json!({"type": "string"}), json!({"type": "integer"}));
    let object = |properties: Value| json!({"type": "object", "additionalProperties": false, "properties": properties});
    let mut document = object(json!({
        "Id": text, "Name": text, "Zone": text, "Description": text, "Password": text, "Seed": text, "RoleArn": text, "KmsKeyId": text,
        "EngineVersion": text, "Schedule": text, "Cidr": text, "DomainName": text, "Shout": text, "Body": text,
        "StartTime": text, "Currency": text, "ClientSecret": text, "MasterUserPassword": text, "RuntimeVersion": text,
        "SubnetIds": {"type": "array", "insertionOrder": true, "items": text},
        "AllowHeaders": {"type": "array", "items": text}, "Retries": {"type": "integer", "default": 3}, "Ratio": {"type": "number"},
        "Size": integer, "Enabled": {"type": "boolean"}, "Tier": {"type": "string", "enum": ["HOT", "COLD"]},
        "Queues": {"type": "array", "minItems": 1, "items": text},
        "Steps": {"type": "array", "insertionOrder": true, "items": text},
        "Command": {"type": "array", "insertionOrder": false, "items": text},
        "Rules": {"type": "array", "insertionOrder": false, "items": {"$ref": "#/definitions/Rule"}},
        "Attributes": {"type": "array", "arrayType": "AttributeList", "items": {"$ref": "#/definitions/Tag"}},
        "Tags": {"type": "array", "insertionOrder": true, "items": {"$ref": "#/definitions/Tag"}},
        "Login": object(json!({"User": text, "Secret": text, "Realm": text, "Session": text})),
        "Failure": {"type": "object", "required": ["Destination"], "properties": {"Destination": text}},
        "Action": object(json!({"Allow": {"type": "object"}, "Block": {"type": "object"}})),
        "Source": {"oneOf": [object(json!({"Bucket": text})), object(json!({"Url": text}))]},
        "Policy": {"type": ["object", "string"]}, "Loop": {"$ref": "#/definitions/Loop"},
    }));
    let rest = json!({
        "definitions": {
            "Rule": object(json!({"Port": integer, "Protocol": text, "Note": text, "Key": text, "Weight": integer})),
            "Tag": object(json!({"Key": text, "Value": text})),
            "Loop": {"allOf": [{"$ref": "#/definitions/Loop"}, {"$ref": "https://schemas.invalid/other.json"}]},
        },
        "required": ["Name"], "primaryIdentifier": ["/properties/Name"],
        "readOnlyProperties": ["/properties/Id", "/properties/Login/Session"],
        "createOnlyProperties": ["/properties/Name", "/properties/Zone", "/properties/Seed", "/properties/Login/Realm"],
        "writeOnlyProperties": ["/properties/Password", "/properties/Seed", "/properties/Rules/*/Key"],
        "propertyTransform": {"/properties/Shout": "$uppercase(Shout) $OR Shout & '!+'", "/properties/EngineVersion": "EngineVersion & '.*'",
            "/properties/Zone": "'^[a-z]+$'", "/properties/Currency": "$uppercase(Currency)"},
        "handlers": {"read": {}, "update": {}},
    });
    document.as_object_mut().unwrap().extend(rest.as_object().unwrap().clone());
    Schema::new("Test::Every::Thing", document).unwrap()
}

fn context() -> Context {
    Context { account: Some("111122223333".into()), region: Some("us-east-1".into()) }
}
