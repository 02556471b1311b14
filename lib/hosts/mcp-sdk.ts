// The build keeps this file in a bundle of its own, so that only the MCP server loads the SDK.
export { McpServer } from '@modelcontextprotocol/server';
export { serveStdio } from '@modelcontextprotocol/server/stdio';
