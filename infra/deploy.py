"""Creates, updates or removes the service's stack. The Makefile runs this."""

import argparse
import hashlib
import re
import sys
import time
import uuid
from pathlib import Path
from typing import Any

import boto3
from botocore.exceptions import BotoCoreError, ClientError

FUNCTIONS = ("ingest", "probe", "notify", "gate")
TEMPLATE = Path(__file__).with_name("template.yaml")
# The code bucket's name holds the stack's, an account and a region, in 63 characters.
STACK_NAME = re.compile(r"[a-z][a-z0-9-]{2,29}")


class Failure(Exception):
    """Something that the user must mend."""


class Service:
    def __init__(self, name: str) -> None:
        if not STACK_NAME.fullmatch(name):
            raise Failure("the stack's name takes 3 to 30 lower-case letters, digits and hyphens")
        self.name = name
        self.session = boto3.Session()
        self.region: str = self.session.region_name or ""
        if not self.region:
            raise Failure("no region is set: set AWS_DEFAULT_REGION, or use a profile that has one")
        self.account: str = self.session.client("sts").get_caller_identity()["Account"]
        self.bucket = f"{name}-{self.account}-{self.region}"
        self.cloudformation = self.session.client("cloudformation")
        self.s3 = self.session.client("s3")

    def stack(self, name: str | None = None) -> dict[str, Any] | None:
        try:
            found: dict[str, Any] = self.cloudformation.describe_stacks(StackName=name or self.name)["Stacks"][0]
        except ClientError as error:
            if "does not exist" in str(error):
                return None
            raise
        return None if found["StackStatus"] == "DELETE_COMPLETE" and not name else found

    def has_table(self) -> bool:
        dynamodb = self.session.client("dynamodb")
        try:
            dynamodb.describe_table(TableName=self.name)
        except dynamodb.exceptions.ResourceNotFoundException:
            return False
        return True

    def has_bucket(self) -> bool:
        try:
            self.s3.head_bucket(Bucket=self.bucket, ExpectedBucketOwner=self.account)
        except ClientError as error:
            if error.response["Error"]["Code"] in ("404", "NoSuchBucket"):
                return False
            raise
        return True

    def package(self, zips: Path) -> str:
        """Uploads the code, and returns the template that points at it."""
        if not self.has_bucket():
            # S3 refuses a location constraint for us-east-1.
            place = {"CreateBucketConfiguration": {"LocationConstraint": self.region}}
            self.s3.create_bucket(Bucket=self.bucket, **({} if self.region == "us-east-1" else place))
        # CloudFormation adopts a kept table only if its name is a literal.
        template = TEMPLATE.read_text().replace("TableName: !Ref AWS::StackName", f"TableName: {self.name}")
        for function in FUNCTIONS:
            code = (zips / function / "bootstrap.zip").read_bytes()
            key = f"{function}-{hashlib.sha256(code).hexdigest()}.zip"
            self.s3.put_object(Bucket=self.bucket, Key=key, Body=code, ExpectedBucketOwner=self.account)
            template = template.replace(f"../target/lambda/{function}/bootstrap.zip", f"s3://{self.bucket}/{key}")
        return template

    def deploy(self, zips: Path, given: dict[str, str]) -> None:
        stack = self.stack()
        if stack and stack["StackStatus"] == "ROLLBACK_COMPLETE":
            raise Failure("the stack's first create failed, and it cannot be updated: run make destroy")
        new = stack is None or stack["StackStatus"] == "REVIEW_IN_PROGRESS"
        previous = [] if new or stack is None else stack.get("Parameters", [])
        parameters: list[dict[str, Any]] = [{"ParameterKey": k, "ParameterValue": v} for k, v in given.items()]
        kept = (p["ParameterKey"] for p in previous if p["ParameterKey"] not in given)
        parameters += [{"ParameterKey": key, "UsePreviousValue": True} for key in kept]
        change_set = self.cloudformation.create_change_set(
            StackName=self.name,
            ChangeSetName=f"deploy-{uuid.uuid4()}",
            ChangeSetType="CREATE" if new else "UPDATE",
            TemplateBody=self.package(zips),
            Parameters=parameters,
            Capabilities=["CAPABILITY_IAM", "CAPABILITY_AUTO_EXPAND"],
            ImportExistingResources=new and self.has_table(),
        )
        if self.execute(change_set["Id"]):
            self.settle(change_set["StackId"], ("CREATE_COMPLETE", "UPDATE_COMPLETE", "IMPORT_COMPLETE"))
        for output in (self.stack() or {}).get("Outputs", []):
            print(f"{output['OutputKey']} = {output['OutputValue']}")

    def execute(self, change_set: str) -> bool:
        """Runs a change set to its end. False if it held no change."""
        found = self.await_change_set(change_set, "Status", ("CREATE_PENDING", "CREATE_IN_PROGRESS"))
        if found["Status"] != "CREATE_COMPLETE":
            reason = found.get("StatusReason", "")
            if "didn't contain changes" not in reason and "No updates" not in reason:
                raise Failure(reason)
            self.cloudformation.delete_change_set(ChangeSetName=change_set)
            print("nothing has changed")
            return False
        self.cloudformation.execute_change_set(ChangeSetName=change_set)
        # DescribeStacks can show the previous status for a while, so wait on the change set, which cannot.
        self.await_change_set(change_set, "ExecutionStatus", ("AVAILABLE", "EXECUTE_IN_PROGRESS"))
        return True

    def await_change_set(self, change_set: str, field: str, running: tuple[str, ...]) -> dict[str, Any]:
        while True:
            found: dict[str, Any] = self.cloudformation.describe_change_set(ChangeSetName=change_set)
            if found[field] not in running:
                return found
            time.sleep(1)

    def settle(self, stack_id: str, good: tuple[str, ...]) -> None:
        while (status := (self.stack(stack_id) or {}).get("StackStatus", "DELETE_COMPLETE")).endswith("_IN_PROGRESS"):
            time.sleep(1)
        if status not in good:
            raise Failure(f"the stack is {status}; `deploywatch status {stack_id}` says why")
        print(f"{self.name}: {status}")

    def check(self, architecture: str) -> None:
        """cargo lambda deploy would make a stray function where there is none, or change its architecture."""
        for function in FUNCTIONS:
            found = self.session.client("lambda").get_function_configuration(FunctionName=f"{self.name}-{function}")
            if found["Architectures"] != [architecture]:
                raise Failure(f"the service runs on {found['Architectures'][0]}: give that as ARCH, or run make deploy")

    def destroy(self, delete_table: bool) -> None:
        if stack := self.stack():
            self.cloudformation.delete_stack(StackName=stack["StackId"])
            while (self.stack(stack["StackId"]) or {}).get("StackStatus") == stack["StackStatus"] != "DELETE_FAILED":
                time.sleep(1)
            self.settle(stack["StackId"], ("DELETE_COMPLETE",))
        if self.has_bucket():
            self.session.resource("s3").Bucket(self.bucket).objects.all().delete()
            self.s3.delete_bucket(Bucket=self.bucket)
        if not self.has_table():
            return
        if delete_table:
            self.session.client("dynamodb").delete_table(TableName=self.name)
        print(f"the table {self.name} is {'deleted' if delete_table else 'kept; DELETE_TABLE=yes deletes it'}")


def parameter(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not Key=Value")
    return key, value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=("deploy", "check", "destroy"))
    parser.add_argument("--stack", required=True)
    parser.add_argument("--zips", type=Path, default=Path("target/lambda"))
    parser.add_argument("--architecture", default="x86_64")
    parser.add_argument("--parameters", nargs="*", type=parameter, default=[])
    parser.add_argument("--delete-table", action="store_true")
    options = parser.parse_args()
    try:
        service = Service(options.stack)
        if options.action == "deploy":
            service.deploy(options.zips, dict(options.parameters) | {"Architecture": options.architecture})
        elif options.action == "check":
            service.check(options.architecture)
        else:
            service.destroy(options.delete_table)
    except (Failure, BotoCoreError, ClientError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
