"""Prints a line for each request that does not fit its provider's SDK. Usage: published_types.py FILE

Each line of FILE is a path and a body.
"""

import json
import sys
from pathlib import Path

from anthropic.types.message_create_params import MessageCreateParamsStreaming
from google.genai import types as gemini
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError
from pydantic.json_schema import GenerateJsonSchema


class Closed(GenerateJsonSchema):
    """A `TypedDict` takes any further key, but the services do not."""

    def typed_dict_schema(self, schema):
        return {"additionalProperties": False, **super().typed_dict_schema(schema)}

    def handle_invalid_for_json_schema(self, schema, error_info):
        return {"not": {}}


class GeminiRequest(BaseModel, extra="forbid"):
    contents: list[gemini.Content]
    systemInstruction: gemini.Content | None = None
    tools: list[gemini.Tool] = []
    generationConfig: gemini.GenerationConfig


def validator(params):
    adapter = TypeAdapter(params | None, config=ConfigDict(arbitrary_types_allowed=True))
    return Draft202012Validator(adapter.json_schema(schema_generator=Closed))


VALIDATORS = {
    "/v1/messages": validator(MessageCreateParamsStreaming),
    "/v1/responses": validator(ResponseCreateParamsStreaming),
    "/v1/chat/completions": validator(CompletionCreateParamsStreaming),
}


def misfit(path, body):
    if path in VALIDATORS:
        error = best_match(VALIDATORS[path].iter_errors(body))
        return error and f"{error.json_path}: {error.message[-300:]}"
    try:
        GeminiRequest.model_validate_json(json.dumps(body))
    except ValidationError as error:
        return repr(error.errors()[0])[:300]


for line in Path(sys.argv[1]).read_text().splitlines():
    path, body = json.loads(line)
    if cause := misfit(path, body):
        print(path, cause)
