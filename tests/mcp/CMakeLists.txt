kevo_test(mcp_tests LINKS kevo_test_driver kevo_mcp)
